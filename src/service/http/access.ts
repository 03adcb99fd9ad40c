import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { BlockList, isIP } from "node:net";
import { InputError } from "../../base/errors.js";
import { quoted } from "../../base/wording.js";
import { Refusal } from "./limits.js";

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

function isLoopback(name: string): boolean {
  const family = isIP(name);
  return family === 0 ? name.toLowerCase() === "localhost" : LOOPBACK.check(name, family === 6 ? "ipv6" : "ipv4");
}

/** Gives the check of a request to a server that listens on `host`. An `open` route needs no token. */
export function accessCheck(host: string, token?: string): (headers: IncomingHttpHeaders, open: boolean) => void {
  const local = isLoopback(host);
  if (!local && !token) {
    throw new InputError(
      `Other machines could reach ${quoted(host)}, so it needs a token. Set STANCEGRAPH_TOKEN, or leave --host out.`,
    );
  }
  if (token && !/^[!-~]+$/.test(token))
    throw new InputError("The token cannot travel in a header. Use only ASCII letters, digits and signs.");
  // Digests have one length, so comparing them tells nothing of the token's.
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  const expected = token && digest(token);

  return (headers, open) => {
    // A web page can point its own name at 127.0.0.1, but the browser still sends that name.
    const name = /^(?:\[([^\]]+)\]|([^:]+))(?::\d+)?$/.exec(headers.host ?? "");
    if (local && !(name && isLoopback(name[1] ?? name[2])))
      throw new Refusal(403, "The Host header must be localhost, 127.0.0.1 or [::1].");
    if (!expected || open) return;
    const given = /^bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
    if (!timingSafeEqual(digest(given), expected))
      throw new Refusal(401, 'Send the token in the header "Authorization: Bearer TOKEN".');
  };
}
