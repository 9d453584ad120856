/* What part of a drawing a pane shows: the point at its centre, and a scale. */
((G) => {
  "use strict";
  const MARGIN = 22;
  const HEADROOM = 32; // above the drawing, to clear a pane's title
  const LARGEST_SCALE = 3;
  const ROOMY_HEIGHT = 1000; // in a higher pane, a small graph is drawn larger than life
  const GLIDE_MS = 55;
  const stillness = matchMedia("(prefers-reduced-motion: reduce)");

  G.Camera = class {
    x = 0;
    y = 0;
    scale = 1;
    width = 0;
    height = 0;
    /** The size of the drawing. */
    world = { width: 0, height: 0 };
    /** Where a glide is heading, or null. */
    goal = null;

    visible() {
      const w = this.width / this.scale,
        h = this.height / this.scale;
      return { x: this.x - w / 2, y: this.y - h / 2, w, h };
    }

    toWorld(px, py) {
      const { x, y } = this.visible();
      return { x: x + px / this.scale, y: y + py / this.scale };
    }

    /** The scale at which the whole drawing shows. */
    fitScale() {
      const across = Math.max(this.width - 2 * MARGIN, 1) / this.world.width;
      const down = Math.max(this.height - 2 * HEADROOM, 1) / this.world.height;
      return Math.min(across, down, G.clamp(this.height / ROOMY_HEIGHT, 1, 2));
    }

    /** The y that puts the drawing's top at the top of the pane. */
    topAt(scale) {
      return (this.height / 2 - HEADROOM) / scale;
    }

    /** Moves at once, but never so far that the drawing is lost from view. */
    jump({ x = this.x, y = this.y, scale = this.scale }) {
      this.goal = null;
      const spareX = (0.3 * this.width) / scale,
        spareY = (0.3 * this.height) / scale;
      this.x = G.clamp(x, -spareX, this.world.width + spareX);
      this.y = G.clamp(y, -spareY, this.world.height + spareY);
      this.scale = scale;
    }

    glide({ x = this.x, y = this.y }) {
      const isFar = Math.hypot(x - this.x, y - this.y) * this.scale > 4 * this.height;
      if (isFar || stillness.matches) this.jump({ x, y });
      else this.goal = { x, y };
    }

    /** Moves a glide on. Returns whether it has further to go. */
    advance(ms) {
      if (!this.goal) return false;
      const dx = this.goal.x - this.x,
        dy = this.goal.y - this.y;
      const share = Math.hypot(dx, dy) * this.scale < 1 ? 1 : 1 - Math.exp(-ms / GLIDE_MS);
      this.x += dx * share;
      this.y += dy * share;
      if (share === 1) this.goal = null;
      return share < 1;
    }

    panBy(dx, dy) {
      this.jump({ x: this.x + dx / this.scale, y: this.y + dy / this.scale });
    }

    /** Zooms round a point of the pane, which stays where it is. */
    zoomBy(factor, px, py) {
      const smallest = Math.min(this.fitScale(), 0.25, this.scale);
      const scale = G.clamp(this.scale * factor, smallest, LARGEST_SCALE);
      const { x, y } = this.toWorld(px, py);
      const kept = this.scale / scale;
      this.jump({ x: x + (this.x - x) * kept, y: y + (this.y - y) * kept, scale });
    }

    /** Glides to a box unless it is in view already. Of a box too tall to show, it shows the top. */
    bring({ x, y, w, h }) {
      const view = this.visible();
      const margin = MARGIN / this.scale;
      const hasAcross = x >= view.x && x + w <= view.x + view.w;
      const hasDown = y >= view.y && y + h <= view.y + view.h;
      this.glide({
        x: hasAcross ? this.x : x + w / 2,
        y: hasDown ? this.y : y + Math.min(h / 2, view.h / 2 - 2 * margin),
      });
    }
  };
})((window.WhyfuseGraph ??= {}));
