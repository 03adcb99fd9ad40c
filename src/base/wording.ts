export function figure(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "1 post", "2,500 posts". */
export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** A user's value in a message: short, on one line, and with no control characters for the terminal. */
export function quoted(value: unknown): string {
  const text = typeof value === "string" ? value : String(JSON.stringify(value));
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

export function listed(values: readonly unknown[]): string {
  return values.slice(0, 12).map(quoted).join(", ") + (values.length > 12 ? ", …" : "");
}

const FILE_FAULTS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  ENOTDIR: "a part of the path is not a folder",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  EROFS: "the disk is read-only",
  ENAMETOOLONG: "the name is too long",
  ELOOP: "its links form a loop",
};

/** The cause in words, where a file system's error comes from the path that the user gave. */
export function pathFault(error: unknown): string | undefined {
  return FILE_FAULTS[(error as NodeJS.ErrnoException)?.code ?? ""];
}
