// How score and topK keep lowered posts. Whole link scores need all coordinates at once, so posts are lowered first.
//
// Heads are [quad][a, b, c][head], so that neighbouring threads read neighbouring numbers. Tails are [panel][quad], so
// that all threads read the same Panel.

const PANEL = 16u;
const HEAD_TERMS = select(1u, 3u, BENT);
const TAIL_TERMS = select(1u, 2u, BENT);

alias Panel = array<vec4f, PANEL * TAIL_TERMS>;
