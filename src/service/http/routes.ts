import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import type { Claim } from "../../posts/types.js";
import { BODIES_PER_ANSWER, CLIENT_TIMEOUT_MS, type Limits, Refusal } from "./limits.js";
import type { LiveModel } from "./live-model.js";
import type { Metrics } from "./metrics.js";
import { checkBody, pairsOf } from "./request.js";
import type { Place, Room } from "./room.js";
import { faults, type Many, MODEL, PREDICT_BODY, ROWS, STATUS } from "./schemas.js";

/** What a row holds besides its post, and each item of evidence too. */
const ROW_BYTES = 256;
const GONE = new Refusal(499, "The client has gone.");

export interface Service {
  live: LiveModel;
  room: Room;
  metrics: Metrics;
  limits: Limits;
  claims?: readonly Claim[];
}

function addPredict(app: FastifyInstance, { live, room, metrics, limits, claims }: Service): void {
  const visits = new WeakMap<FastifyRequest, { place: Place; signal: AbortSignal }>();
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
      // Room is taken before the body is read, so that bodies on their way in are bounded too.
      async onRequest(request, reply) {
        const bytes = Math.min(Number(request.headers["content-length"] ?? Infinity), limits.maxBody);
        const place = room.enter({ rows: 1, bytes });
        const leaving = new AbortController();
        const slow = setTimeout(() => request.raw.complete || request.raw.destroy(), CLIENT_TIMEOUT_MS);
        const leave = (): void => {
          request.socket.off("close", leave);
          clearTimeout(slow);
          place.leave();
          leaving.abort(GONE);
        };
        reply.raw.once("close", leave);
        // The answer to a pipelined request hears nothing of the socket until its turn.
        if (!reply.raw.socket) request.socket.setMaxListeners(0).once("close", leave);
        visits.set(request, { place, signal: leaving.signal });
      },
    },
    (request, reply) =>
      live.use(async ({ model, predict }) => {
        const { place, signal } = visits.get(request) as NonNullable<ReturnType<typeof visits.get>>;
        const { evidence = 0, posts } = request.body;
        // Each post makes a row at least, so a flood is refused before the work of reading it.
        place.hold({ rows: posts.length });
        const { pairs, bytes } = await pairsOf(request.body, { claims, modelClaims: model.claims }, limits);
        const added = Math.min(pairs.length * (1 + evidence) * ROW_BYTES, limits.maxBody * BODIES_PER_ANSWER);
        place.hold({ rows: pairs.length, bytes: bytes + added });
        const rows = await predict(pairs, evidence, signal);
        place.hold({ rows: 0 });
        metrics.rows.inc(rows.length);
        reply.header("stancegraph-model", model.hash).raw.setTimeout(CLIENT_TIMEOUT_MS);
        return rows;
      }),
  );
}

export function addRoutes(app: FastifyInstance, service: Service): void {
  const { live, room, metrics, limits } = service;
  const get = (name: string, summary: string, response: object, answer: () => unknown, open = false): void => {
    const schema = { operationId: name.replace(".json", ""), summary, response, ...(open && { security: [] }) };
    app.get(`/${name}`, { schema }, async () => answer());
  };
  const ready = (): object => {
    room.enter({ rows: 1, bytes: 0 }).leave();
    return { status: "ok" };
  };
  const describe = (): object => {
    const { model } = live.current();
    return { hash: model.hash, claims: model.claims, precision: model.precision, ...model.info, limits };
  };

  addPredict(app, service);
  get("health", "Whether the process answers", { 200: STATUS }, () => ({ status: "ok" }), true);
  get("ready", "Whether it has room for a request", { 200: STATUS, ...faults(503) }, ready, true);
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
