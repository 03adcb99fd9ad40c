/** The link models of the paper's table 2. */
export const LINK_MODELS = ["transe", "transd", "transms", "tucker", "rotate"] as const;
export type LinkModel = (typeof LINK_MODELS)[number];

/** How many numbers one post's embedding holds. */
export function postWidth(model: LinkModel, dim: number): number {
  return model === "transd" ? 2 * dim : dim;
}

/** How many numbers one relation's embedding holds. */
export function relationWidth(model: LinkModel, dim: number): number {
  if (model === "transd") return 2 * dim;
  if (model === "transms") return dim + 1;
  return model === "rotate" ? dim / 2 : dim;
}
