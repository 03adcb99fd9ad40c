import { type FileHandle, mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ResourceError } from "./errors.js";

function noRoom(cause: Error): never {
  const message = `${tmpdir()} cannot hold a temporary file (${cause.message}). Set TMPDIR to a folder with room.`;
  throw new ResourceError(message, { cause });
}

/** A new folder among the system's temporary ones. */
export function temporaryFolder(): Promise<string> {
  return mkdtemp(join(tmpdir(), "stancegraph-")).catch(noRoom);
}

/** Blocks of bytes that wait in a temporary file for a second pass, so that memory does not grow with them. */
export class Spool {
  private readonly folder: string;
  private readonly file: FileHandle;
  private readonly ends = [0];
  private writing: Promise<void> = Promise.resolve();

  private constructor(folder: string, file: FileHandle) {
    this.folder = folder;
    this.file = file;
  }

  static async open(): Promise<Spool> {
    const folder = await temporaryFolder();
    const file = await open(join(folder, "spool"), "w+");
    // Where an open file can be removed, not even a kill leaves it behind.
    await rm(folder, { recursive: true }).catch(() => {});
    return new Spool(folder, file);
  }

  get length(): number {
    return this.ends.length - 1;
  }

  /** Resolves when the block before is written, so that the caller's next batch overlaps this one's write. */
  async append(block: Uint8Array): Promise<void> {
    await this.written();
    this.ends.push(this.ends[this.length] + block.length);
    this.writing = this.file.writeFile(block);
    this.writing.catch(() => {});
  }

  /** A block, or its bytes `from` one place `to` another. */
  async read(index: number, from = 0, to = this.ends[index + 1] - this.ends[index]): Promise<Buffer> {
    await this.written();
    const block = Buffer.allocUnsafeSlow(to - from);
    await this.file.read(block, 0, block.length, this.ends[index] + from);
    return block;
  }

  async close(): Promise<void> {
    await this.file.close();
    await rm(this.folder, { recursive: true, force: true });
  }

  private written(): Promise<void> {
    return this.writing.catch(noRoom);
  }
}
