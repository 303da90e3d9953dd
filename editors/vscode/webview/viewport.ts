import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";

const MARGIN_PX = 16;
const MIN_SCALE = 0.002;
const MAX_SCALE = 4;
const MAX_FIT_SCALE = 1;

/** Panning and zooming of an SVG. */
export class Viewport {
  readonly svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  readonly content = document.createElementNS("http://www.w3.org/2000/svg", "g");
  private readonly selection = select(this.svg);
  private readonly zoom = zoom<SVGSVGElement, unknown>()
    .scaleExtent([MIN_SCALE, MAX_SCALE])
    .clickDistance(4)
    // The wheel scrolls, as in the editor. With Ctrl, which a pinch also sends, it zooms.
    .filter((event: MouseEvent) =>
      event.type === "wheel" ? event.ctrlKey || event.metaKey : !event.button,
    )
    .wheelDelta((event: WheelEvent) => Math.max(-0.4, Math.min(0.4, -event.deltaY / 100)))
    .on("zoom", ({ transform }: D3ZoomEvent<SVGSVGElement, unknown>) => {
      this.content.setAttribute("transform", transform.toString());
    });

  constructor() {
    this.svg.append(this.content);
    this.selection.call(this.zoom).on("dblclick.zoom", null);
    this.svg.addEventListener("wheel", (event) => {
      if (!event.defaultPrevented) this.panBy(-event.deltaX, -event.deltaY);
    });
  }

  zoomBy(factor: number): void {
    this.zoom.scaleBy(this.selection, factor);
  }

  /** Scales and pans so that `elements` fill the viewport, at a scale of at least `minScale`. */
  fitToElements(elements: SVGGraphicsElement[], minScale = 0): void {
    if (elements.length === 0) return;
    const boxes = elements.map((element) => element.getBBox());
    const left = Math.min(...boxes.map((box) => box.x));
    const top = Math.min(...boxes.map((box) => box.y));
    const width = Math.max(...boxes.map((box) => box.x + box.width)) - left;
    const height = Math.max(...boxes.map((box) => box.y + box.height)) - top;
    const viewportRect = this.svg.getBoundingClientRect();
    const fitScale = Math.min(
      (viewportRect.width - 2 * MARGIN_PX) / width,
      (viewportRect.height - 2 * MARGIN_PX) / height,
    );
    const scale = Math.max(Math.min(fitScale, MAX_FIT_SCALE), minScale, MIN_SCALE);
    const y = Math.max(MARGIN_PX, (viewportRect.height - height * scale) / 2);
    const transform = zoomIdentity
      .translate(viewportRect.width / 2, y)
      .scale(scale)
      .translate(-left - width / 2, -top);
    this.zoom.transform(this.selection, transform);
  }

  /** Centers `element` unless it is already visible. */
  scrollIntoView(element: Element): void {
    const viewportRect = this.svg.getBoundingClientRect();
    const box = element.getBoundingClientRect();
    const fitsHorizontally = box.left >= viewportRect.left && box.right <= viewportRect.right;
    const fitsVertically = box.top >= viewportRect.top && box.bottom <= viewportRect.bottom;
    const exceedsViewport =
      box.height > viewportRect.height &&
      box.top < viewportRect.bottom &&
      box.bottom > viewportRect.top;
    if (fitsHorizontally && (fitsVertically || exceedsViewport)) return;
    const x = viewportRect.left + Math.max(MARGIN_PX, (viewportRect.width - box.width) / 2);
    const y = viewportRect.top + Math.max(MARGIN_PX, (viewportRect.height - box.height) / 2);
    this.panBy(x - box.left, y - box.top);
  }

  private panBy(x: number, y: number): void {
    const { k } = zoomTransform(this.svg);
    this.zoom.translateBy(this.selection, x / k, y / k);
  }
}
