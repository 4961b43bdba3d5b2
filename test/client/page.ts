// The script of a page that joins the probe game, for browser.test.ts to drive.
import { connect } from "tickwire/client";
import { schema } from "../../gen/fixture/schema.ts";

Object.assign(globalThis, { schema, room: await (await connect(location.origin, { schema })).join("room") });
