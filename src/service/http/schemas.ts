// These check the requests, and make the OpenAPI description.
import { z } from "zod";
import { STANCES } from "../../posts/types.js";
import { MOST_CLAIMS, MOST_EVIDENCE } from "./limits.js";

const claimText = z.string().regex(/\S/, "it is empty");

const post = z
  .looseObject({
    text: z.string(),
    id: z.union([z.string(), z.number()]).nullish().describe("Default: the post's place in the request, from 1."),
    claim: z.string().nullish().describe("Default: each of `claims`, or else each of the model's."),
  })
  .describe("Other fields are read as in a JSON file, and come back in the post's rows.");

const options = {
  claims: z
    .array(z.union([claimText, z.object({ id: z.string().optional(), text: claimText })]))
    .min(1)
    .max(MOST_CLAIMS)
    .optional()
    .describe("For posts that name no claim, or name theirs by id."),
  evidence: z.int().min(0).max(MOST_EVIDENCE).optional().describe("Adds the known posts that each agrees with most."),
};

export const BODIES = {
  one: post.extend(options),
  list: z.array(post),
  many: z.strictObject({
    posts: z.array(post),
    claim: claimText.optional().describe("Scores every post against this claim, whatever it names."),
    ...options,
  }),
};

export type Many = z.infer<typeof BODIES.many>;

export const PREDICT_BODY = z.union([BODIES.many, BODIES.one, BODIES.list]).meta({
  examples: [{ posts: [{ id: "1", claim: "face masks", text: "Mask up, it protects others." }] }],
});

const row = z.looseObject({
  id: z.string(),
  claim: z.string(),
  text: z.string(),
  evidence: z
    .array(z.looseObject({ id: z.string(), claim: z.string(), score: z.number(), text: z.string().optional() }))
    .optional(),
  emotion: z.string().optional(),
});
const stanceRow = row
  .extend({ stance: z.enum(STANCES), probabilities: z.record(z.enum(STANCES), z.number()), model: z.string() })
  .describe("From a stance model.");
const premiseRow = row
  .extend({ premise: z.boolean(), premise_probability: z.number(), premise_model: z.string() })
  .describe("From a premise model: whether the post gives an argument.");

export const ROWS = z
  .array(z.union([stanceRow, premiseRow]))
  .describe("The rows that `predict` writes: one for each post and claim, in the request's order.");

export const STATUS = z.object({ status: z.literal("ok") }).describe("All is well.");

export const MODEL = z
  .looseObject({
    hash: z.string().describe("Of the model's files. Each answer of /predict has it in the header Stancegraph-Model."),
    claims: z.array(z.string()),
    precision: z.string(),
    limits: z.object({ maxBody: z.int(), maxRows: z.int(), maxQueue: z.int() }),
  })
  .describe("The model in use.");

const FAULTS = {
  400: "The request is wrong. `message` says where.",
  401: "The token is missing or wrong.",
  403: "The server is on loopback, and the Host header is not.",
  413: "The body, or the posts times their claims, are past a limit.",
  415: "The body is not application/json.",
  503: "The queue is full, or the server is stopping.",
};

export function faults(...codes: (keyof typeof FAULTS)[]): Record<number, z.ZodType> {
  const fault = z.object({ statusCode: z.int(), error: z.string(), message: z.string() });
  return Object.fromEntries(codes.map((code) => [code, fault.describe(FAULTS[code])]));
}

export function toJsonSchema(schema: z.ZodType): object {
  return z.toJSONSchema(schema, { io: "input" });
}
