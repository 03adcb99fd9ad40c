import { existsSync } from "node:fs";
import { join } from "node:path";
import { rememberedDigest } from "../../base/remembered-digest.js";
import { ADAPTERS, baseOf, isAdapted } from "../weights/adapters.js";
import { encoderFiles } from "./files.js";

/** The same for the same encoder, wherever its folder lies. */
export async function encoderDigest(folder: string): Promise<string> {
  if (isAdapted(folder))
    return [await encoderDigest(await baseOf(folder)), await rememberedDigest(join(folder, ADAPTERS))].join();
  const paths = (await encoderFiles(folder)).map((file) => join(folder, file));
  return (await Promise.all(paths.filter(existsSync).map(rememberedDigest))).join();
}
