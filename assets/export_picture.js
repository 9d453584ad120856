/* A graph view as SVG or PNG. The renderer's own painters draw both, on a context given here.

     WhyfuseExport.svg(view, {isWhole, legend})          {blob}
     await WhyfuseExport.png(view, {isWhole, legend})    {blob, shrunkTo}

   `legend` is a list of {label, colour}. `shrunkTo` is set if a PNG is less than life size. */
((E) => {
  "use strict";
  const MARGIN = 28,
    SIDE_ROOM = 130, // for the labels beside a drawing
    LEGEND_ROW = 34;
  const SHARP = 2; // pixels of a PNG for each of the page
  // More than this, and many programs would not open the file.
  const MOST_SIDE = 32000,
    MOST_PIXELS = 1e8;

  /** A pane that looks at all of its drawing, at a scale. */
  function whole(pane, scale) {
    const { width, height } = pane.drawing;
    const camera = Object.assign(new WhyfuseGraph.Camera(), {
      x: width / 2,
      y: height / 2,
      scale,
      width: Math.ceil((width + 2 * SIDE_ROOM) * scale + 2 * MARGIN),
      height: Math.ceil(height * scale + 2 * MARGIN),
    });
    return Object.assign(Object.create(pane), { camera });
  }

  /** The panes side by side and the legend below: their size, and how to paint them. */
  function compose(view, { isWhole, legend }, scale = 1) {
    const G = WhyfuseGraph;
    const theme = new G.Theme(view.root);
    const panes = view.panes.map((pane) => (isWhole ? whole(pane, scale) : Object.create(pane)));
    const width = panes.reduce((sum, { camera }) => sum + camera.width, 0);
    const tallest = Math.max(...panes.map(({ camera }) => camera.height));
    const face = theme.face(400, 11.5);
    let x = 14,
      row = 0;
    const keys = legend.map(({ label, colour }) => {
      const { text, width: length } = theme.fit(label, face, width - 45, 0.5);
      if (x > 14 && x + 17 + length > width - 14) [x, row] = [14, row + 1];
      const key = { text, colour, x, y: tallest + 12 + 20 * row };
      x += length + 35;
      return key;
    });
    const height = tallest + (keys.length && LEGEND_ROW + 20 * row);

    function paint(context) {
      const fill = (colour, ...box) => {
        context.fillStyle = colour;
        context.fillRect(...box);
      };
      const write = (text, font, ...place) => {
        Object.assign(context, { font, fillStyle: theme.muted });
        context.fillText(text, ...place);
      };
      fill(theme.paper, 0, 0, width, height);
      let left = 0;
      for (const pane of panes) {
        const { camera, drawing } = pane;
        context.save();
        context.translate(left, 0);
        G.roundBox(context, { x: 0, y: 0, w: camera.width, h: camera.height }, 0);
        context.clip();
        pane.hovered = null;
        G.paintPane(pane, theme, Math.max(drawing.colourings.indexOf(view.colouring), 0), context);
        context.restore();
        if (left) fill(theme.rule, left, 0, 1, tallest);
        if (drawing.title) {
          fill(theme.paper, left + 8, 8, pane.titleWidth, 22);
          write(drawing.title, theme.face(600, 13), left + 14, 24);
        }
        left += camera.width;
      }
      if (keys.length) fill(theme.rule, 0, tallest, width, 1);
      for (const { text, colour, x, y } of keys) {
        G.roundBox(context, { x, y, w: 11, h: 11 }, 3, colour);
        write(text, face, x + 17, y + 9.5);
      }
    }
    return { width, height, paint };
  }

  E.svg = (view, how) => {
    const { width, height, paint } = compose(view, how);
    const context = new E.SvgContext(width, height);
    paint(context);
    return { blob: context.toBlob() };
  };

  /** A canvas past the browser's own limit raises nothing, and stays blank. */
  function canvasOf(width, height) {
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const context = canvas.getContext("2d", { willReadFrequently: true });
    context?.fillRect(width - 1, height - 1, 1, 1);
    return context?.getImageData(width - 1, height - 1, 1, 1).data[3] ? canvas : null;
  }

  E.png = async (view, how) => {
    const full = compose(view, how);
    const longest = Math.max(full.width, full.height),
      area = full.width * full.height;
    const most = Math.min(SHARP, MOST_SIDE / longest, Math.sqrt(MOST_PIXELS / area));
    for (let ratio = most; ratio > most / 20; ratio *= 0.7) {
      // Below life size the graph is drawn zoomed out, as the page would, and the legend is not.
      const isZoomed = how.isWhole && ratio < 1;
      const { width, height, paint } = isZoomed ? compose(view, how, ratio) : full;
      const density = isZoomed ? 1 : ratio;
      const canvas = canvasOf(Math.floor(width * density), Math.floor(height * density));
      if (!canvas) continue;
      const context = canvas.getContext("2d");
      context.scale(density, density);
      paint(context);
      const blob = await new Promise((done) => canvas.toBlob(done));
      if (blob) return { blob, shrunkTo: ratio < 1 && ratio };
    }
    throw new Error("This browser cannot make a picture of that size; export SVG instead.");
  };
})((window.WhyfuseExport ??= {}));
