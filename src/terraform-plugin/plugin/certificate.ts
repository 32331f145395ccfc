import { generateKeyPairSync, randomBytes, sign } from "node:crypto";

export interface Identity {
  readonly key: string;
  readonly cert: string;
  readonly der: Buffer;
}

const DAY_MS = 86_400_000;

// The DER is written by hand, because an X.509 library would add its load time to every launch.
const sequence = (...parts: Uint8Array[]): Buffer => tagged(0x30, ...parts);
const objectId = (hex: string): Buffer => tagged(0x06, Buffer.from(hex, "hex"));
const TRUE = tagged(0x01, Uint8Array.of(0xff));
const VERSION_3 = tagged(0xa0, tagged(0x02, Uint8Array.of(2)));
const ECDSA_WITH_SHA256 = sequence(objectId("2a8648ce3d040302"));
const COMMON_NAME = objectId("550403");
const BASIC_CONSTRAINTS = objectId("551d13");
const SUBJECT_ALT_NAME = objectId("551d11");

/** A new key and a self-signed certificate for `localhost`, the name that Terraform checks. */
export function createIdentity(): Identity {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const host = Buffer.from("localhost");
  const name = sequence(tagged(0x31, sequence(COMMON_NAME, tagged(0x0c, host))));
  const serial = tagged(0x02, Uint8Array.of(1), randomBytes(15));
  const validity = sequence(time(Date.now() - DAY_MS), time(Date.now() + 365 * DAY_MS));
  const extensions = sequence(
    sequence(BASIC_CONSTRAINTS, TRUE, tagged(0x04, sequence(TRUE))),
    sequence(SUBJECT_ALT_NAME, tagged(0x04, sequence(tagged(0x82, host)))),
  );
  const spki = publicKey.export({ type: "spki", format: "der" });
  const body = sequence(
    VERSION_3,
    serial,
    ECDSA_WITH_SHA256,
    name,
    validity,
    name,
    spki,
    tagged(0xa3, extensions),
  );
  const der = sequence(
    body,
    ECDSA_WITH_SHA256,
    tagged(0x03, Uint8Array.of(0), sign("sha256", body, privateKey)),
  );

  const lines = der.toString("base64").replace(/.{1,64}/g, "$&\n");
  return {
    key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
    cert: `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`,
    der,
  };
}

function tagged(tag: number, ...parts: Uint8Array[]): Buffer {
  const content = Buffer.concat(parts);
  const size = content.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Uint8Array.of(tag, ...length), content]);
}

/** X.509 writes years with two digits until 2050, and with four from then on. */
function time(epochMs: number): Buffer {
  const digits = new Date(epochMs).toISOString().replace(/[-:T]|\.\d+/g, "");
  return digits < "2050" ? tagged(0x17, Buffer.from(digits.slice(2))) : tagged(0x18, Buffer.from(digits));
}
