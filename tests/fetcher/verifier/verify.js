// Reads {directory, requests: [{url, method, headers}]}, and prints whether each is accepted.
import { readFileSync } from "node:fs";
import { helpers, jwkToKeyID, verify } from "web-bot-auth";
import { verifierFromJWK } from "web-bot-auth/crypto";

const { directory, requests } = JSON.parse(readFileSync(0, "utf8"));
const [key] = directory.keys;
const keyid = await jwkToKeyID(key, helpers.WEBCRYPTO_SHA256, helpers.BASE64URL_DECODE);
const verifier = await verifierFromJWK(key);
const accepted = [];
for (const { url, method, headers } of requests) {
  const checked = verify(new Request(url, { method, headers }), verifier);
  accepted.push(await checked.then(() => true, () => false));
}
console.log(JSON.stringify({ keyid, accepted }));
