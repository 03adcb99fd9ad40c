import { rm } from "node:fs/promises";
import { join } from "node:path";
import { getProxyForUrl } from "proxy-from-env";
import { fetch, ProxyAgent, type Response } from "undici";
import { InputError } from "../engine/errors.js";
import { writeAtomically } from "../posts/atomic.js";
import { writeSafetensors } from "../tensor/safetensors.js";
import { CONFIG, isBert, ONNX, ONNX_DATA, SAFETENSORS, TOKENIZER, TOKENIZER_CONFIG } from "./files.js";
import { readPytorch } from "./pytorch.js";
import type { OnProgress } from "./types.js";

const NOT_A_MODEL_FILE = /^(version https:\/\/git-lfs|\s*<(!doctype|html))/i;
const PYTORCH = "pytorch_model.bin";
const MEGABYTE = 1e6;

function request(url: string): Promise<Response> {
  const [proxy, token] = [getProxyForUrl(url), process.env.HF_TOKEN];
  // fetch drops the token when a redirect leaves the hub's origin.
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  return fetch(url, { headers, dispatcher: proxy ? new ProxyAgent(proxy) : undefined });
}

async function* checkedBody(response: Response, task: string, onProgress?: OnProgress): AsyncGenerator<Uint8Array> {
  const total = Number(response.headers.get("content-length")) / MEGABYTE;
  let [bytes, start] = [0, ""];
  for await (const chunk of response.body ?? []) {
    if (start.length < 64) start += Buffer.from(chunk.subarray(0, 64)).toString("latin1");
    if (NOT_A_MODEL_FILE.test(start)) throw new Error("the server sent a Git LFS pointer or a web page in its place");
    bytes += chunk.length;
    if (total > 5) onProgress?.({ task, unit: "MB", done: bytes / MEGABYTE, total });
    yield chunk;
  }
  if (bytes === 0) throw new Error("the server sent an empty file");
}

/** Fetches one file, whole or not at all. False where the model has no such file. */
async function downloadFile(name: string, file: string, folder: string, onProgress?: OnProgress): Promise<boolean> {
  const hub = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/$/, "");
  try {
    const response = await request(`${hub}/${name}/resolve/main/${file}`);
    if (!response.ok) await response.body?.cancel();
    if (response.status === 404) return false;
    if (response.status === 401 || response.status === 403) {
      throw new InputError(
        `The hub refused ${name} (HTTP ${response.status}). Check the name, set HF_TOKEN if the model is private, ` +
          "or give --encoder another model or a folder.",
      );
    }
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    await writeAtomically(join(folder, file), checkedBody(response, `Downloading ${name}`, onProgress));
    return true;
  } catch (error) {
    if (error instanceof InputError) throw error;
    const { message, cause } = error as Error;
    throw new Error(
      `Could not download ${file} of ${name}: ${cause instanceof Error ? cause.message : message}. ` +
        "Check the network, HTTPS_PROXY and HF_ENDPOINT, or give --encoder a folder.",
      { cause: error },
    );
  }
}

/** Fetches an encoder into `folder`. The weights come last, so a folder that has them is complete. */
export async function downloadEncoder(name: string, folder: string, onProgress?: OnProgress): Promise<void> {
  const get = (file: string): Promise<boolean> => downloadFile(name, file, folder, onProgress);
  for (const file of [CONFIG, TOKENIZER]) {
    if (await get(file)) continue;
    throw new InputError(`${name} is not a folder, and the hub has no ${file} for it. Check the encoder's name.`);
  }
  await get(TOKENIZER_CONFIG);
  if ((await isBert(folder)) && (await get(SAFETENSORS))) return;
  await get(ONNX_DATA);
  if ((await get(ONNX)) || !(await isBert(folder)) || !(await get(PYTORCH))) return;
  // Older models, the SMM4H paper's for emotions among them, may have no other weights.
  await writeSafetensors(join(folder, SAFETENSORS), {
    weights: await readPytorch(join(folder, PYTORCH)),
    metadata: {},
  });
  await rm(join(folder, PYTORCH));
}
