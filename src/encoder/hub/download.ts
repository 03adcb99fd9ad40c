import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type Answer, fetchFile, whileDownloading } from "../../base/download.js";
import { InputError } from "../../base/errors.js";
import type { OnProgress } from "../../base/progress.js";
import { convertSettings, convertWeights, PYTORCH } from "./convert.js";
import {
  CONFIG,
  hasOwnGraphs,
  ONNX,
  ONNX_DATA,
  SAFETENSORS,
  SHARD_INDEX,
  safetensorsPaths,
  TOKENIZER,
  TOKENIZER_CONFIG,
  weightsFile,
} from "./files.js";
import { filesOffPin } from "./pinned.js";
import { PINS, type Pin } from "./pins.js";
import { VOCABULARY_FILES } from "./vocabulary.js";

const MISSING = 404;
const REFUSED = [401, 403];
/** Holds the commit that a folder's shards are from, until all have come. */
const SHARDS_COMMIT = ".shards-commit";

interface Job {
  name: string;
  folder: string;
  pin?: Pin;
  onProgress?: OnProgress;
}

/** As huggingface_hub reads it. */
function isOffline(): boolean {
  return /^(1|on|yes|true)$/i.test(process.env.HF_HUB_OFFLINE ?? "");
}

function fetchFromHub({ name, folder, pin, onProgress }: Job, file: string, revision: string): Promise<Answer> {
  const hub = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/$/, "");
  return fetchFile({
    url: `${hub}/${name}/resolve/${revision}/${file}`,
    path: join(folder, file),
    file,
    of: name,
    remedy: "Check the network, HTTPS_PROXY and HF_ENDPOINT, or give --encoder a folder.",
    token: process.env.HF_TOKEN,
    expected: pin?.files[file],
    tolerated: [MISSING, ...REFUSED],
    onProgress,
  });
}

/** Gives nothing where the model has no such file. */
async function downloadFile(job: Job, file: string): Promise<Answer | undefined> {
  let answer = job.pin && (await fetchFromHub(job, file, job.pin.commit));
  // Some mirrors have only the main branch. Its file will do if it has the pin's digest.
  if (!answer || [MISSING, ...REFUSED].includes(answer.status)) answer = await fetchFromHub(job, file, "main");
  if (!REFUSED.includes(answer.status)) return answer.status === MISSING ? undefined : answer;
  throw new InputError(
    `The hub refused ${job.name} (HTTP ${answer.status}). Check the name, set HF_TOKEN if the model is private, ` +
      "or give --encoder another model or a folder.",
  );
}

async function downloadPinned(job: Job, pin: Pin): Promise<void> {
  for (const file of await filesOffPin(pin, job.folder)) {
    if (!(await downloadFile(job, file)))
      throw new InputError(`The hub has no ${file} for ${job.name}. Check HF_ENDPOINT, or give --encoder a folder.`);
  }
}

/** The shards of an earlier run are kept only if they are known to be of the same commit. */
async function downloadShards(job: Job, commit: string | null): Promise<void> {
  const paths = await safetensorsPaths(job.folder);
  const mark = join(job.folder, SHARDS_COMMIT);
  if (!commit || commit !== (await readFile(mark, "utf8").catch(() => undefined))) {
    for (const path of paths) await rm(path, { force: true });
    await writeFile(mark, commit ?? "");
  }
  for (const path of paths) if (!existsSync(path)) await downloadFile(job, basename(path));
  await rm(mark);
}

/** The weights come last, so a folder that has them is complete. */
async function downloadLatest(job: Job): Promise<void> {
  const { name, folder } = job;
  const get = (file: string): Promise<Answer | undefined> => downloadFile(job, file);
  if (await weightsFile(folder)) return;
  if (!(await get(CONFIG)))
    throw new InputError(`${name} is not a folder, and the hub has no ${CONFIG} for it. Check the encoder's name.`);
  if (!(await get(TOKENIZER))) for (const file of VOCABULARY_FILES) await get(file);
  await get(TOKENIZER_CONFIG);
  if (!(await convertSettings(folder, folder))) return;
  if (await hasOwnGraphs(folder)) {
    if (await get(SAFETENSORS)) return;
    const index = await get(SHARD_INDEX);
    if (index) return downloadShards(job, index.headers.get("x-repo-commit"));
    // Older models, the papers' among them, have only these. Unlike an ONNX file, they can be tuned.
    if (await get(PYTORCH))
      return convertWeights(folder, folder).finally(() => rm(join(folder, PYTORCH), { force: true }));
  }
  await get(ONNX_DATA);
  await get(ONNX);
}

/** Fetches what `folder` lacks of an encoder: at its pin if it has one, and else from the main branch. */
export async function downloadEncoder(name: string, folder: string, onProgress?: OnProgress): Promise<void> {
  if (isOffline()) {
    throw new InputError(
      `${name} is missing or damaged in ${folder}, and HF_HUB_OFFLINE forbids a download. Unset that for one run, ` +
        "or give --encoder a folder.",
    );
  }
  const job = { name, folder, pin: PINS.get(name), onProgress };
  await whileDownloading(folder, () => (job.pin ? downloadPinned(job, job.pin) : downloadLatest(job)));
}
