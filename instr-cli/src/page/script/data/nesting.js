// Goes through the states of one container as a call stack. States of all types share that stack, so
// an MPI call is under the function that makes it.

/** @import { Track } from "./marks.js" */
import { marksWithin } from "./marks.js";

/**
 * @typedef {object} StackVisitor
 * @property {(track: Track, index: number) => void} enter
 * @property {() => void} leave
 */

/**
 * Visits the states that touch a stretch of time, and their neighbours on either side.
 * Stops and returns two tracks if their states overlap without nesting.
 * @param {Track[]} tracks Outer ones first.
 * @param {number} start
 * @param {number} end
 * @param {StackVisitor} visitor
 * @returns {[Track, Track] | null}
 */
export function walkStack(tracks, start, end, visitor) {
  if (tracks.length === 0) return null;
  const { starts, ends, merged } = tracks[0].table;
  const cursors = tracks.map((track) => {
    const [first, last] = marksWithin(track, start, end);
    return { track, at: Math.max(track.first, first - 1), last: Math.min(track.last, last + 1) };
  });
  /** @type {{track: Track, index: number}[]} */
  const stack = [];
  for (;;) {
    let next = null;
    for (const cursor of cursors) {
      if (cursor.at >= cursor.last) continue;
      const lead = next
        ? starts[next.at] - starts[cursor.at] || ends[cursor.at] - ends[next.at]
        : 1;
      if (lead > 0) next = cursor;
    }
    if (!next) break;
    const { track } = next;
    const index = next.at++;
    for (let top; (top = stack.at(-1)); stack.pop(), visitor.leave()) {
      const isSameType = top.track.type === track.type;
      if (isSameType && top.track.depth >= track.depth) continue;
      if (ends[top.index] > starts[index]) {
        const isExact = !merged[index] && !merged[top.index];
        if (ends[top.index] < ends[index] && isExact && !isSameType) return [top.track, track];
        break;
      }
      // A state that takes no time may be the last thing in its parent.
      if (isSameType && ends[top.index] === ends[index]) break;
    }
    stack.push({ track, index });
    visitor.enter(track, index);
  }
  stack.forEach(() => visitor.leave());
  return null;
}
