import { join } from "node:path";
import { cacheFolder } from "../base/cache-folder.js";
import { InputError } from "../base/errors.js";
import { hasContent } from "../base/hash.js";
import type { OnProgress } from "../base/progress.js";
import { quoted } from "../base/wording.js";
import { DATA_SET_NAMES, DATA_SETS, type DataSet, type DataSetName } from "./table.js";

export interface FetchedData extends DataSet {
  folder: string;
  /** Their whole paths. */
  files: string[];
}

/** Fetches into `folder` the files that it does not hold with the right content. */
export async function fetchDataSet(set: DataSet, folder: string, onProgress?: OnProgress): Promise<FetchedData> {
  const server = (process.env.STANCEGRAPH_DATA_URL || "https://raw.githubusercontent.com").replace(/\/$/, "");
  const files = set.origins.flatMap((origin) => origin.files.map((file) => ({ ...origin, ...file })));
  const missing = [];
  for (const file of files) if (!(await hasContent(join(folder, file.name), file))) missing.push(file);
  for (const [done, { repository, commit, path, name, bytes, sha256 }] of missing.entries()) {
    const { fetchFile, whileDownloading } = await import("../base/download.js");
    const progress = { task: "Downloading", unit: "files", total: missing.length };
    onProgress?.({ ...progress, done });
    await whileDownloading(folder, () =>
      fetchFile({
        url: `${server}/${repository}/${commit}/${encodeURI(path)}`,
        path: join(folder, name),
        file: name,
        of: repository,
        remedy: `Check the network, HTTPS_PROXY and STANCEGRAPH_DATA_URL, or put a copy of it in ${folder}.`,
        expected: { bytes, sha256 },
      }),
    );
    onProgress?.({ ...progress, done: done + 1 });
  }
  return { ...set, folder, files: files.map(({ name }) => join(folder, name)) };
}

/** Fetches a public data set into the cache, and checks every file's SHA-256. One that is there needs no network. */
export async function getData(name: DataSetName, options: { onProgress?: OnProgress } = {}): Promise<FetchedData> {
  if (!DATA_SET_NAMES.includes(name))
    throw new InputError(`There is no data set ${quoted(name)}. Choose from ${DATA_SET_NAMES.join(", ")}.`);
  return fetchDataSet(DATA_SETS[name], join(cacheFolder(), "data", name), options.onProgress);
}
