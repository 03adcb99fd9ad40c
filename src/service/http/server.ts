import { STATUS_CODES } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import swagger from "@fastify/swagger";
import { type FastifyError, type FastifyInstance, fastify } from "fastify";
import type { z } from "zod";
import { checkWhole } from "../../base/arguments.js";
import { BackendError, InputError } from "../../base/errors.js";
import { packageFacts } from "../../base/package-path.js";
import { warnUnused } from "../../base/unused-options.js";
import { figure, quoted } from "../../base/wording.js";
import { claimsOf } from "../../posts/claims.js";
import type { ReadOptions } from "../../posts/types.js";
import { accessCheck } from "./access.js";
import { admissionLimit } from "./admission.js";
import { CLIENT_TIMEOUT_MS, DEFAULT_LIMITS, DEFAULT_PORT, type Limits, MOST_CONNECTIONS, Refusal } from "./limits.js";
import { followModel, type LiveOptions } from "./live-model.js";
import { createMetrics } from "./metrics.js";
import { parseBody } from "./request.js";
import { addRoutes, type Service } from "./routes.js";
import { toJsonSchema } from "./schemas.js";

const { version } = packageFacts();

const LISTEN_FAULTS: Record<string, string> = {
  EADDRINUSE: "the port is in use. Give another --port",
  EACCES: "permission is denied. Give a --port above 1023",
  EADDRNOTAVAIL: "this machine has no such address. Give another --host",
  ENOTFOUND: "the name is unknown. Give another --host",
};

export interface ServeOptions extends LiveOptions, Partial<Limits>, Pick<ReadOptions, "claims"> {
  /** Default 127.0.0.1. Any address but loopback needs a `token`. */
  host?: string;
  /** Default 8080. 0 takes a free one. */
  port?: number;
  /** What clients must send as `Authorization: Bearer …`. */
  token?: string;
}

export interface Server {
  url: string;
  /** Takes no more requests, answers those in hand, and frees the model. */
  close(): Promise<void>;
}

function limitsOf(options: ServeOptions): Limits {
  const limits = { ...DEFAULT_LIMITS };
  for (const name of Object.keys(limits) as (keyof Limits)[]) {
    checkWhole(name, options[name]);
    limits[name] = options[name] ?? limits[name];
  }
  if (limits.maxRows > limits.maxQueue && limits.maxRows !== DEFAULT_LIMITS.maxRows)
    warnUnused(options, ["maxRows"], "--max-queue is lower, and holds for one request too");
  // A request that no empty queue could take must not be told to try again.
  return { ...limits, maxRows: Math.min(limits.maxRows, limits.maxQueue) };
}

function toRefusal(error: FastifyError, { maxBody }: Limits, { onWarning }: ServeOptions): Refusal {
  if (error instanceof Refusal) return error;
  // A last sentence that names a command's option is no way out for a client.
  if (error instanceof InputError) return new Refusal(400, error.message.replace(/(?<=\.) [^."]* --[a-z][^"]*$/, ""));
  const { statusCode = 500, name, stack = "", message } = error;
  if (statusCode === 413) return new Refusal(413, `A body may have ${figure(maxBody)} bytes. Send less at a time.`);
  if (statusCode === 415) return new Refusal(415, 'Send JSON, with the header "Content-Type: application/json".');
  if (statusCode < 500) return new Refusal(statusCode, message);
  // Another library's message might quote a post, so only its place is logged.
  const cause = error instanceof BackendError ? message : stack.slice(stack.indexOf(message) + message.length);
  onWarning?.(`A request failed with ${name}: ${cause}`);
  return new Refusal(500, "The model failed on this request. The server's log says where.");
}

async function describeApi(app: FastifyInstance, hasToken: boolean): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "stancegraph", version },
      ...(hasToken && {
        components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
        security: [{ token: [] }],
      }),
    },
    transform({ schema: { body, response = {}, ...rest }, url }) {
      const answers = Object.entries(response as object).map(([code, schema]) => [code, toJsonSchema(schema)]);
      const request = body ? { body: toJsonSchema(body as z.ZodType) } : {};
      return { url, schema: { ...rest, ...request, response: Object.fromEntries(answers) } };
    },
  });
}

async function buildApp(service: Service, check: ReturnType<typeof accessCheck>, options: ServeOptions) {
  const { limits, metrics } = service;
  const app = fastify({ bodyLimit: limits.maxBody, requestTimeout: CLIENT_TIMEOUT_MS, forceCloseConnections: true });
  app.server.maxConnections = MOST_CONNECTIONS;
  await describeApi(app, Boolean(options.token));
  // Rows go out whole: a serializer made from their schema would reorder fields, and drop those that it lacks.
  app.setSerializerCompiler(() => (data) => JSON.stringify(data));
  // A web page may send other types to any server unasked, but not JSON.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/json", { parseAs: "string" }, async (_: unknown, text: string) =>
    parseBody(text),
  );
  app.addHook("onRequest", async ({ headers, routeOptions }) =>
    check(headers, routeOptions.schema?.security?.length === 0),
  );
  app.addHook("onResponse", async ({ routeOptions: { url: route = "other" } }, { statusCode, elapsedTime }) => {
    metrics.requests.inc({ route, status: statusCode });
    metrics.seconds.observe({ route }, elapsedTime / 1000);
  });
  app.setNotFoundHandler(() => {
    throw new Refusal(404, "There is no such route. POST posts to /predict, or GET /openapi.json for all routes.");
  });
  app.setErrorHandler((error: FastifyError, _, reply) => {
    const { statusCode, message } = toRefusal(error, limits, options);
    if (statusCode === 503) reply.header("retry-after", 1);
    if (statusCode === 401) reply.header("www-authenticate", "Bearer");
    // Closing on a client that is still sending would reset the connection, and lose it the answer.
    reply.removeHeader("connection");
    return reply.code(statusCode).send({ statusCode, error: STATUS_CODES[statusCode], message });
  });
  addRoutes(app, service);
  return app;
}

export async function serve(folder: string, options: ServeOptions): Promise<Server> {
  const { port = DEFAULT_PORT, host: named = "localhost" } = options;
  // Fastify would open a second server for the name's other address.
  const host = named === "localhost" ? "127.0.0.1" : named;
  if (!(Number.isInteger(port) && port >= 0 && port <= 65_535))
    throw new InputError("The port must be a whole number from 0 to 65535.");
  const check = accessCheck(host, options.token);
  const limits = limitsOf(options);
  const claims = options.claims === undefined ? undefined : await claimsOf(options.claims, options);
  const admission = admissionLimit(limits);
  const metrics = createMetrics(admission.held);
  const live = await followModel(folder, options, metrics);
  const app = await buildApp({ live, admission, metrics, limits, claims }, check, options);
  try {
    await app.listen({ host, port });
  } catch (error) {
    await live.close();
    const fault = LISTEN_FAULTS[(error as NodeJS.ErrnoException).code ?? ""];
    throw fault ? new InputError(`Cannot listen on ${quoted(host)}, port ${port}: ${fault}.`) : error;
  }

  let closing: Promise<void> | undefined;
  async function close(): Promise<void> {
    // Node counts a connection as idle once its answer is handed over, sent or not. So the port closes only after
    // the requests in hand, and until then new ones are refused.
    await admission.close();
    await app.close();
    await live.close();
  }
  const bound = app.server.address() as AddressInfo;
  return {
    url: `http://${isIPv6(bound.address) ? `[${bound.address}]` : bound.address}:${bound.port}`,
    close: () => (closing ??= close()),
  };
}
