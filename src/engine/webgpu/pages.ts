import type { BufferId } from "../../device/webgpu/protocol.js";
import type { Session } from "../../device/webgpu/session.js";
import { countPosts } from "../backend.js";
import { postWidth } from "../link-models.js";
import type { Space } from "../types.js";

/** Posts that lie together in a page. `Part` in shaders/acs/tasks.wgsl describes the numbers. */
export interface Part {
  page: Page;
  dim: number;
  at: number;
  count: number;
  terms: number;
  first: number;
  /** Where a page's other buffers have this part. They are set by whoever makes those buffers. */
  sums: number;
  keys: number;
  prefix: number;
}

/** One buffer of embeddings and graphs' terms, small enough that what is made from it also fits a binding. */
export class Page {
  buffer: BufferId = 0;
  /** Set by the sorted method. */
  sorted?: { keys: BufferId; prefixes: BufferId; keyCount: number };
  readonly parts: Part[] = [];
  #arrays: Float32Array[] = [];
  readonly #terms = new Map<Float32Array, number>();
  #words = 0;
  footprint = 0;

  #append(array: Float32Array): number {
    this.#arrays.push(array);
    this.#words += array.length;
    return this.#words - array.length;
  }

  add(space: Space, terms: Float32Array, posts: Float32Array, first: number): Part {
    const termsAt = this.#terms.get(terms) ?? this.#append(terms);
    this.#terms.set(terms, termsAt);
    const at = this.#append(posts);
    const count = countPosts(space, posts);
    const part = { page: this, dim: space.dim, at, count, terms: termsAt, first, sums: 0, keys: 0, prefix: 0 };
    this.parts.push(part);
    return part;
  }

  async upload(session: Session): Promise<void> {
    this.buffer = await session.upload(this.#arrays);
    this.#arrays = [];
  }
}

/** Padding to whole blocks and the prefix tree take less room than this many more posts. */
const SPARE_POSTS = 16;

/** Lays sets of posts out in pages. A set that outgrows a page is cut into parts. */
export class Pages {
  readonly all: Page[] = [];
  readonly #mostWords: number;

  constructor(mostWords: number) {
    this.#mostWords = mostWords;
  }

  /** `wordsAPost` is the most that any buffer made from the page holds for one post. */
  add(space: Space, terms: Float32Array, posts: Float32Array, wordsAPost: number): Part[] {
    const width = postWidth(space.model, space.dim);
    const most = Math.max(1, Math.floor((this.#mostWords - terms.length) / wordsAPost) - SPARE_POSTS);
    const parts: Part[] = [];
    for (let first = 0; first * width < posts.length; first += most) {
      const some = posts.length <= most * width ? posts : posts.subarray(first * width, (first + most) * width);
      const footprint = terms.length + wordsAPost * (some.length / width + SPARE_POSTS);
      let page = this.all.at(-1);
      if (!page || page.footprint + footprint > this.#mostWords) {
        page = new Page();
        this.all.push(page);
      }
      page.footprint += footprint;
      parts.push(page.add(space, terms, some, first));
    }
    return parts;
  }

  async upload(session: Session): Promise<void> {
    for (const page of this.all) await page.upload(session);
  }
}

/** `count` of a part's posts, from `from` on. */
export function slicePart(part: Part, width: number, from: number, count: number): Part {
  const moved = { at: part.at + from * width, first: part.first + from, sums: part.sums + 3 * from };
  return { ...part, ...moved, count: Math.min(count, part.count - from) };
}
