// Asks the server for what is in view, whenever the view has come to rest.

/** @import { Part } from "../data/splice.js" */
/** @import { Scene } from "../scene/scene.js" */

/** In milliseconds. */
const REST_TIME = 120;

/** @param {Scene} scene */
export function fetchWhatIsInView(scene) {
  const { remote, view, rows } = scene;
  let timer = 0;
  const follow = () => remote?.follow(() => [partInView(scene, 0), partInView(scene, 1)]);
  scene.watch(
    () => [view.start, view.span, view.top, view.scale, view.height, rows.shown],
    () => {
      clearTimeout(timer);
      timer = setTimeout(follow, REST_TIME);
    },
  );
}

/**
 * @param {Scene} scene
 * @param {number} margin On each side, in views.
 * @returns {Part}
 */
function partInView({ view, rows, trace }, margin) {
  const [top, bottom] = [-margin, 1 + margin].map((share) => view.depthAt(share * view.height));
  return {
    start: Math.max(trace.start, view.start - margin * view.span),
    end: Math.min(trace.end, view.end + margin * view.span),
    rows: new Set(rows.between(top, bottom).flatMap((row) => [row.container, ...row.members])),
  };
}
