import { beforeAll, expect, test } from "vitest";
import { header, Project } from "./support/project.ts";

const DECLARATIONS = [
  "enum Mood { MOOD_CALM = 0; MOOD_SAD = 1; MOOD_GLAD = 2; }",
  `message Ship {
    option (tickwire.kind) = KIND_ENTITY;
    float x = 1 [(tickwire.field) = {min: -10, max: 10, bits: 12}];
    uint32 row = 2 [(tickwire.field) = {max: 1000, axis: AXIS_Z}];
    uint32 fuel = 3 [(tickwire.field) = {max: 99, audience: AUDIENCE_OWNER}];
    Mood mood = 4;
    optional bool flag = 5;
    repeated string crew = 6 [(tickwire.field) = {max_count: 2, max_bytes: 5}];
  }`,
  `message Sticks {
    option (tickwire.kind) = KIND_INPUT;
    ${["a", "b", "c", "d"].map((name, i) => `float ${name} = ${i + 1} [(tickwire.field) = {max: 1, bits: 4, unit_vector: "v${i >> 1}"}];`).join("\n")}
  }`,
  "message Ping { option (tickwire.kind) = KIND_RELIABLE_EVENT; option (tickwire.sender) = SENDER_CLIENT; }",
  'message Ask { option (tickwire.kind) = KIND_REQUEST; option (tickwire.reply) = "Answer"; }',
  "message Answer { bool yes = 1; }",
];
const BASE = header("PACKAGE") + DECLARATIONS.join("\n");
const edition = (year) =>
  BASE.replace('syntax = "proto3"', `edition = "${year}"`).replace(
    "optional bool flag = 5",
    "bool flag = 5 [features.field_presence = EXPLICIT]",
  );
const closedEnum = edition(2023).replace("enum Mood {", "enum Mood { option features.enum_type = CLOSED;");

const SAME = {
  comments: BASE.replaceAll(";\n", "; // A remark.\n"),
  formatting: BASE.replace(/\s+/g, "\t "),
  "the order of declarations": header("PACKAGE") + DECLARATIONS.toReversed().join("\n"),
  "the order of fields": BASE.replace(/(Mood mood = 4;)(\s+)(optional bool flag = 5;)/, "$3$2$1"),
  "the order of enum values": BASE.replace("MOOD_SAD = 1; MOOD_GLAD = 2;", "MOOD_GLAD = 2; MOOD_SAD = 1;"),
  "a gap in field numbers": BASE.replace("crew = 6", "crew = 60"),
  "a server-only field": BASE.replace(
    "Mood mood",
    "bool bot = 9 [(tickwire.field).audience = AUDIENCE_SERVER]; Mood mood",
  ),
  "a message with no kind": `${BASE} message Save { string text = 1; }`,
  "a rate limit": BASE.replace("SENDER_CLIENT;", "SENDER_CLIENT; option (tickwire.rate_limit).per_second = 1;"),
  "a vector's name": BASE.replaceAll('"v0"', '"left"'),
  "a spelt-out default": BASE.replace("{max: 99", "{min: 0, max: 99.0"),
  CRLF: BASE.replaceAll("\n", "\r\n"),
  "a byte-order mark": `\ufeff${BASE}`,
  "edition 2023": edition(2023),
  "edition 2024": edition(2024),
  "a closed enum": closedEnum,
};
const DIFFERENT = {
  "a range": BASE.replace("max: 99", "max: 98"),
  bits: BASE.replace("bits: 12", "bits: 13"),
  "a field's name": BASE.replace("fuel", "gas"),
  "a message's name": BASE.replace("Ship", "Boat"),
  "an audience": BASE.replace("AUDIENCE_OWNER", "AUDIENCE_TEAM"),
  "a kind": BASE.replace("KIND_INPUT", "KIND_JOIN_OPTIONS"),
  reliability: BASE.replace("KIND_RELIABLE", "KIND_UNRELIABLE"),
  "a sender": BASE.replace("SENDER_CLIENT", "SENDER_BOTH"),
  "an axis": BASE.replace(", axis: AXIS_Z", ""),
  "the order of field numbers": BASE.replace("mood = 4", "mood = 40"),
  presence: BASE.replace("optional ", ""),
  max_count: BASE.replace("max_count: 2", "max_count: 3"),
  max_bytes: BASE.replace("max_bytes: 5", "max_bytes: 6"),
  "an enum value": BASE.replace("MOOD_SAD", "MOOD_MAD"),
  "an enum's default": closedEnum.replace("MOOD_CALM = 0; MOOD_SAD = 1;", "MOOD_SAD = 1; MOOD_CALM = 0;"),
  "the parts of a vector": BASE.replace(/(b = 2.*)v0(.*\n.*)v1/, "$1v1$2v0"),
  "a reply's field": BASE.replace("bool yes", "uint32 yes"),
};

const texts = [BASE, ...Object.values(SAME), ...Object.values(DIFFERENT)];
let fingerprints: Map<string, string>;

beforeAll(async () => {
  using project = new Project(
    Object.fromEntries(texts.map((text, i) => [`v${i}/game.proto`, text.replace("PACKAGE", `v${i}`)])),
  );
  await project.generate();
  const files = project.generated();
  fingerprints = new Map(texts.map((text, i) => [text, /fingerprint: "(\w{16})"/.exec(files[`v${i}/schema.ts`])[1]]));
});

test.each(Object.entries(SAME))("the fingerprint ignores %s", (_, text) => {
  expect(text).not.toBe(BASE);
  expect(fingerprints.get(text)).toBe(fingerprints.get(BASE));
});

test.each(Object.entries(DIFFERENT))("the fingerprint covers %s", (_, text) => {
  expect(fingerprints.get(text)).not.toBe(fingerprints.get(BASE));
});
