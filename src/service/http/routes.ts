import { type Readable, Transform } from "node:stream";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import type { Claim } from "../../posts/types.js";
import type { Admission, Reservation } from "./admission.js";
import { BODIES_PER_ANSWER, CLIENT_TIMEOUT_MS, type Limits, Refusal } from "./limits.js";
import type { LiveModel } from "./live-model.js";
import type { Metrics } from "./metrics.js";
import { checkBody, pairsOf } from "./request.js";
import { faults, type Many, MODEL, PREDICT_BODY, ROWS, STATUS } from "./schemas.js";

/** What a row holds besides its post, and each item of evidence too. */
const ROW_BYTES = 256;
const GONE = new Refusal(499, "The client has gone.");

export interface Service {
  live: LiveModel;
  admission: Admission;
  metrics: Metrics;
  limits: Limits;
  claims?: readonly Claim[];
}

interface Visit {
  reservation: Reservation;
  /** Aborts when the request is answered or its client has gone. */
  signal: AbortSignal;
}

/** A body counts as its bytes arrive, and not by what its header promises, so a late one keeps nobody else out. */
function metered(body: Readable, { reservation, signal }: Visit): Readable {
  let bytes = 0;
  const meter = new Transform({
    transform(chunk: Buffer, _, pass) {
      bytes += chunk.length;
      try {
        reservation.hold({ bytes });
      } catch (refusal) {
        return pass(refusal as Refusal);
      }
      pass(null, chunk);
    },
  });
  // The rest of a refused body is read and dropped, or its client could not finish sending and read the answer.
  signal.addEventListener("abort", () => body.unpipe(meter).resume());
  // Fastify stops listening once it has refused a body itself.
  return body.pipe(meter.on("error", () => {}));
}

function addPredict(app: FastifyInstance, { live, admission, metrics, limits, claims }: Service): void {
  const visits = new WeakMap<FastifyRequest, Visit>();
  app.post<{ Body: Many }>(
    "/predict",
    {
      schema: {
        operationId: "predict",
        summary: "Label one post or many",
        body: PREDICT_BODY,
        response: { 200: ROWS, ...faults(400, 401, 403, 413, 415, 503) },
      },
      validatorCompiler: () => (body) => {
        try {
          return { value: checkBody(body, limits) };
        } catch (error) {
          return { error: error as Error };
        }
      },
      async onRequest(request, reply) {
        const reservation = admission.admit();
        const leaving = new AbortController();
        const slow = setTimeout(() => request.raw.complete || request.raw.destroy(), CLIENT_TIMEOUT_MS);
        const leave = (): void => {
          request.socket.off("close", leave);
          clearTimeout(slow);
          reservation.release();
          leaving.abort(GONE);
        };
        reply.raw.once("close", leave);
        // The answer to a pipelined request hears nothing of the socket until its turn.
        if (!reply.raw.socket) request.socket.setMaxListeners(0).once("close", leave);
        visits.set(request, { reservation, signal: leaving.signal });
      },
      preParsing: async (request, _, body) => metered(body, visits.get(request) as Visit),
    },
    (request, reply) =>
      live.use(async ({ model, predict }) => {
        const { reservation, signal } = visits.get(request) as Visit;
        const { evidence = 0, posts } = request.body;
        // Each post makes a row at least, so a flood is refused before the work of reading it.
        reservation.hold({ rows: posts.length });
        const { pairs, bytes } = await pairsOf(request.body, { claims, modelClaims: model.claims }, limits);
        const added = Math.min(pairs.length * (1 + evidence) * ROW_BYTES, limits.maxBody * BODIES_PER_ANSWER);
        reservation.hold({ rows: pairs.length, bytes: bytes + added });
        const rows = await predict(pairs, evidence, signal);
        reservation.hold({ rows: 0 });
        metrics.rows.inc(rows.length);
        reply.header("stancegraph-model", model.hash).raw.setTimeout(CLIENT_TIMEOUT_MS);
        return rows;
      }),
  );
}

export function addRoutes(app: FastifyInstance, service: Service): void {
  const { live, admission, metrics, limits } = service;
  const get = (name: string, summary: string, response: object, answer: () => unknown, open = false): void => {
    const schema = { operationId: name.replace(".json", ""), summary, response, ...(open && { security: [] }) };
    app.get(`/${name}`, { schema }, async () => answer());
  };
  const ready = (): object => {
    admission.admit().release();
    return { status: "ok" };
  };
  const describe = (): object => {
    const { model } = live.current();
    return { hash: model.hash, claims: model.claims, precision: model.precision, ...model.info, limits };
  };

  addPredict(app, service);
  get("health", "Whether the process answers", { 200: STATUS }, () => ({ status: "ok" }), true);
  get("ready", "Whether it can take a request", { 200: STATUS, ...faults(503) }, ready, true);
  get("model", "The model in use, and the limits", { 200: MODEL }, describe);
  get("openapi.json", "This description", { 200: z.looseObject({}).describe("OpenAPI 3.1.") }, () => app.swagger());
  app.get(
    "/metrics",
    {
      schema: {
        operationId: "metrics",
        summary: "Metrics for Prometheus",
        produces: ["text/plain"],
        response: { 200: z.string().describe("Prometheus's text format.") },
      },
    },
    async (_, reply) => reply.type(metrics.registry.contentType).send(await metrics.registry.metrics()),
  );
}
