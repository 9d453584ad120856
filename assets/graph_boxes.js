/* A static spatial index: boxes sorted from top to bottom, in a tree of bounding boxes. */
((G) => {
  "use strict";
  const FAN = 16;

  function parents(level) {
    const count = level.length / 4;
    const above = new Int32Array(4 * Math.ceil(count / FAN));
    for (let i = 0; i < count; i++) {
      const to = 4 * Math.floor(i / FAN);
      for (let side = 0; side < 4; side++) {
        const value = level[4 * i + side];
        const beyond = side < 2 ? value < above[to + side] : value > above[to + side];
        if (beyond || i % FAN === 0) above[to + side] = value;
      }
    }
    return above;
  }

  G.BoxIndex = class {
    /** `boxes` holds left, top, width and height for each item. */
    constructor(boxes) {
      this.order = new Int32Array(boxes.length / 4).map((_, i) => i);
      this.order.sort((a, b) => boxes[4 * a + 1] - boxes[4 * b + 1] || boxes[4 * a] - boxes[4 * b]);
      const leaves = new Int32Array(boxes.length);
      this.order.forEach((item, i) => {
        for (let axis = 0; axis < 2; axis++) {
          leaves[4 * i + axis] = boxes[4 * item + axis];
          leaves[4 * i + axis + 2] = boxes[4 * item + axis] + boxes[4 * item + axis + 2];
        }
      });
      this.levels = [leaves];
      while (this.levels.at(-1).length > 4 * FAN) this.levels.push(parents(this.levels.at(-1)));
    }

    /** The items that touch a rectangle, from top to bottom. */
    within(left, top, right, bottom) {
      const found = [];
      const visit = (depth, first) => {
        const level = this.levels[depth];
        const end = Math.min(first + FAN, level.length / 4);
        for (let i = first; i < end; i++) {
          if (level[4 * i] > right || level[4 * i + 1] > bottom) continue;
          if (level[4 * i + 2] < left || level[4 * i + 3] < top) continue;
          if (depth) visit(depth - 1, i * FAN);
          else found.push(this.order[i]);
        }
      };
      visit(this.levels.length - 1, 0);
      return found;
    }
  };
})((window.WhyfuseGraph ??= {}));
