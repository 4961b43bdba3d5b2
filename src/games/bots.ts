// How `bun run bots` plays each example.
import { arenaBot } from "./arena/bot.ts";
import { cardsBot } from "./cards/bot.ts";

export default { arena: arenaBot, cards: cardsBot };
