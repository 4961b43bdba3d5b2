// `tickwire/testing`
export type { Bot } from "./bots.ts";
export type { LinkQuality } from "./link-model.ts";
export { type TestClient, type TestGame, type TestJoinOptions, type TestOptions, testGame } from "./test-game.ts";
