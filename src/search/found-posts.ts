import { deserialize, serialize } from "node:v8";
import { Spool } from "../base/spool.js";
import type { Post } from "../posts/types.js";

/** Posts that wait on disk and are read one at a time, each by its place among the searched ones. */
export class FoundPosts {
  private readonly spool: Spool;
  private readonly entries = new Map<number, { block: number; from: number; to: number; characters: number }>();

  private constructor(spool: Spool) {
    this.spool = spool;
  }

  static async open(): Promise<FoundPosts> {
    return new FoundPosts(await Spool.open());
  }

  async add(posts: readonly (readonly [place: number, post: Post])[]): Promise<void> {
    const block = this.spool.length;
    let to = 0;
    const parts = posts.map(([place, post]) => {
      const bytes = serialize(post);
      to += bytes.length;
      this.entries.set(place, { block, from: to - bytes.length, to, characters: post.text.length });
      return bytes;
    });
    await this.spool.append(Buffer.concat(parts));
  }

  textLength(place: number): number {
    return this.entry(place).characters;
  }

  /** Of the post with all its columns. */
  bytes(place: number): number {
    const { from, to } = this.entry(place);
    return to - from;
  }

  async read(place: number): Promise<Post> {
    const { block, from, to } = this.entry(place);
    return deserialize(await this.spool.read(block, from, to));
  }

  close(): Promise<void> {
    return this.spool.close();
  }

  private entry(place: number) {
    const entry = this.entries.get(place);
    if (!entry) throw new RangeError(`No post was kept at place ${place}.`);
    return entry;
  }
}
