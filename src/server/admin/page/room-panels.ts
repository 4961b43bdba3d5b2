// The three panels of the chosen room, and the reports that their rates are worked out from.
import type { ClientRow, RoomReport } from "../reports.ts";
import { BytesPanel } from "./bytes-panel.ts";
import { ClientsPanel } from "./clients-panel.ts";
import { byId } from "./dom.ts";
import { MapPanel } from "./map-panel.ts";
import { MIN_RATE_SPAN_MS } from "./overview-panel.ts";

const RATE_SPAN_MS = 10_000;

export class RoomPanels {
  readonly #clients: ClientsPanel;
  readonly #bytes = new BytesPanel();
  #map = new MapPanel();
  /** Oldest first. */
  #recent: RoomReport[] = [];

  constructor(chooseClient: (clientId: string) => void, kick: (client: ClientRow) => void) {
    this.#clients = new ClientsPanel(chooseClient, kick);
  }

  show(report: RoomReport | undefined, chosenClientId: string | undefined): void {
    byId("room").hidden = !report;
    byId("no-room").hidden = !!report;
    if (!report) return;
    const last = this.#recent.at(-1);
    const isSameRoom = last?.room.id === report.room.id;
    if (!isSameRoom) this.#map = new MapPanel();
    // A sample that has lapsed starts again from nothing.
    const goesOn =
      isSameRoom &&
      report.sample.clientSeconds >= last.sample.clientSeconds &&
      report.sample.bytes >= last.sample.bytes;
    this.#recent = goesOn ? this.#recent.filter(({ atMs }) => atMs >= report.atMs - RATE_SPAN_MS) : [];

    this.#clients.show(
      report,
      this.#recent.findLast(({ atMs }) => atMs <= report.atMs - MIN_RATE_SPAN_MS),
      chosenClientId,
    );
    this.#bytes.show(report, this.#recent.at(0)?.sample);
    const map = report.map ?? { types: [], axes: ["x", "z"], entities: [], leftOut: 0 };
    this.#map.show(map, report.clients.find(({ clientId }) => clientId === chosenClientId)?.name);
    this.#recent.push({ ...report, map: undefined });
  }
}
