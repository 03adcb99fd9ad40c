import { isIP } from "node:net";
import { Redis } from "ioredis";
import { InputError } from "../../base/errors.js";
import { QUEUE } from "./jobs.js";

const RETRY_MS = 500;
/** At the start, a server that does not answer is more likely a wrong address than a restart. */
const FIRST_TRIES = 4;
/** The queue runs scripts that write to several keys. A cluster refuses these two, as they hash to different slots. */
const PROBE = ['return redis.call("del", unpack(KEYS))', 2, `bull:${QUEUE}:probe-1`, `bull:${QUEUE}:probe-2`] as const;

const WAYS_OUT: [cause: RegExp, wayOut: string][] = [
  [/NOAUTH|WRONGPASS/, "Give its password in STANCEGRAPH_REDIS_PASSWORD"],
  [/CROSSSLOT|CLUSTERDOWN|MOVED|cluster mode/, "It is a Redis Cluster, so give a server with cluster mode off"],
  [/READONLY/, "It is a replica, so give its primary"],
  [/cert/i, "Use the name on its certificate, and give a private authority's certificate in NODE_EXTRA_CA_CERTS"],
];

export interface RedisOptions {
  /** Such as `redis://host:6379`, or `rediss://` for TLS. */
  redis: string;
  /** For a URL that holds none. */
  redisPassword?: string;
  onWarning?(message: string): void;
}

export interface Connection {
  client: Redis;
  /** Host and port, and never the password. */
  address: string;
  /** For BullMQ's errors. Warns of each cause once, and of an outage once. */
  onError(error: Error): void;
}

function parseUrl({ redis, redisPassword }: RedisOptions) {
  try {
    const { protocol, hostname, port, pathname, username, password } = new URL(redis);
    if (!/^rediss?:$/.test(protocol) || !hostname || !/^\/?\d*$/.test(pathname)) throw new Error("Not Redis's.");
    const host = hostname.replace(/^\[|\]$/g, "");
    return {
      host,
      port: Number(port || 6379),
      db: Number(pathname.slice(1)),
      username: decodeURIComponent(username) || undefined,
      password: decodeURIComponent(password) || redisPassword || undefined,
      // Hosted servers share an address, and are told apart by this name (SNI), which Node does not send unasked.
      tls: protocol === "rediss:" ? { servername: isIP(host) ? undefined : host } : undefined,
    };
  } catch {
    // The URL is not repeated, since it may hold a password.
    throw new InputError("--redis takes a URL such as redis://host:6379 or rediss://user:password@host:6379/0.");
  }
}

/** Fails if Redis is not there now, or cannot hold the queue. After that it outlasts any outage, and commands wait. */
export async function connect(options: RedisOptions): Promise<Connection> {
  const target = parseUrl(options);
  const address = `${target.host}:${target.port}`;
  const causeOf = ({ message, code }: NodeJS.ErrnoException): string =>
    (target.password ? message.replaceAll(target.password, "…") : message).replace(/\.$/, "") || String(code);
  let started = false;
  const client = new Redis({
    ...target,
    maxRetriesPerRequest: null,
    connectTimeout: 3000,
    retryStrategy: (tries) => (started || tries < FIRST_TRIES ? RETRY_MS : null),
  });

  await new Promise<void>((resolve, reject) => {
    let cause = "it does not answer as Redis does";
    const fail = (): void => {
      if (started) return;
      clearTimeout(silence);
      client.disconnect();
      const wayOut = WAYS_OUT.find(([sign]) => sign.test(cause))?.[1] ?? "Start it, or mend the URL";
      reject(new InputError(`Redis at ${address} cannot be used: ${cause}. ${wayOut}.`));
    };
    const silence = setTimeout(fail, 10_000);
    const onFault = (error: Error): void => {
      cause = causeOf(error);
      if (error.name === "ReplyError") fail();
    };
    const succeed = (): void => {
      started = true;
      clearTimeout(silence);
      resolve();
    };
    client.once("end", fail).on("error", onFault);
    client.once("ready", () => client.eval(...PROBE).then(succeed, onFault));
  });

  let last: string | undefined;
  const warn = (message: string): void => {
    if (message !== last) options.onWarning?.(message);
    last = message;
  };
  client.on("reconnecting", () => warn(`Redis at ${address} is out of reach. The work goes on when it is back.`));
  client.on("ready", () => {
    last = undefined;
  });
  return {
    client,
    address,
    onError(error) {
      if (!("syscall" in error)) warn(`Redis at ${address}: ${causeOf(error)}.`);
    },
  };
}
