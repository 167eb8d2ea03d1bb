// The messages of a run as a matrix. Senders are its lines, and receivers its columns.

/** @import { Traffic } from "./trace.js" */

/** With more containers than this, neighbours share a line. */
const MOST_LINES = 80;

export class TrafficMatrix {
  /** @param {Traffic[]} traffic */
  constructor(traffic) {
    const ends = new Set(traffic.flatMap(({ from, to }) => [from, to]));
    this.members = [...ends].sort((a, b) => a - b);
    /** @type {number} */
    this.perLine = Math.max(1, Math.ceil(this.members.length / MOST_LINES));
    this.side = Math.ceil(this.members.length / this.perLine);
    const lines = new Map(this.members.map((it, place) => [it, Math.floor(place / this.perLine)]));
    this.messages = new Float64Array(this.side ** 2);
    this.bytes = new Float64Array(this.side ** 2);
    for (const { from, to, messages, bytes } of traffic) {
      const cell = Number(lines.get(from)) * this.side + Number(lines.get(to));
      this.messages[cell] += messages;
      this.bytes[cell] += bytes ?? 0;
    }
    this.hasBytes = this.bytes.some((bytes) => bytes > 0);
  }

  /** @param {number} cell Its line and its column. */
  linesOf(cell) {
    return [Math.floor(cell / this.side), cell % this.side];
  }

  /** @param {number} line Its container, or its first and its last. */
  endsOf(line) {
    const members = this.members.slice(line * this.perLine, (line + 1) * this.perLine);
    return members.length > 1 ? [members[0], members[members.length - 1]] : members;
  }

  /**
   * As in `rank-0 → rank-1`.
   * @param {number} cell
   * @param {(container: number) => string} nameOf
   */
  titleOf(cell, nameOf) {
    const sides = this.linesOf(cell).map((line) => this.endsOf(line).map(nameOf).join(" … "));
    return sides.join(" → ");
  }
}
