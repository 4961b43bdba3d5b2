/** Which of a room's seats are taken, by a client or by a reservation. */
export class SeatMap {
  count = 0;
  readonly #taken: Uint8Array;

  constructor(maxPlayers: number) {
    this.#taken = new Uint8Array(maxPlayers);
  }

  get isFull(): boolean {
    return this.count === this.#taken.length;
  }

  /** The lowest free seat. The caller has checked that there is one. */
  take(): number {
    const seat = this.#taken.indexOf(0);
    this.#taken[seat] = 1;
    this.count++;
    return seat;
  }

  release(seat: number): void {
    this.#taken[seat] = 0;
    this.count--;
  }
}
