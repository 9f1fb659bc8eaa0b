// Measures a picture as the browser drew it, and lists what would get in a reader's way.
function pictureFaults(picture) {
  const SMALLEST_TEXT = 11;
  const TOLERANCE = 1;
  const faults = [];
  const measured = (selector) =>
    [...picture.querySelectorAll(selector)].map((element) => ({ element, area: element.getBoundingClientRect() }));
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > TOLERANCE &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > TOLERANCE;
  const holds = (outer, inner, slack = TOLERANCE) =>
    inner.left >= outer.left - slack && inner.right <= outer.right + slack &&
    inner.top >= outer.top - slack && inner.bottom <= outer.bottom + slack;

  const texts = measured("text");
  const boxes = measured(".node rect");
  const toScreen = picture.getScreenCTM();
  texts.forEach(({ element, area }, index) => {
    const fault = (what) => faults.push(`"${element.textContent}" ${what}`);
    const size = parseFloat(getComputedStyle(element).fontSize) * toScreen.a;
    if (size < SMALLEST_TEXT) fault(`is ${size} px`);
    if (!holds(picture.getBoundingClientRect(), area)) fault("is cut off");
    for (const other of texts.slice(0, index)) {
      if (overlap(area, other.area)) fault(`covers "${other.element.textContent}"`);
    }
    for (const box of boxes) {
      const isItsBox = box.element.parentElement === element.parentElement;
      if (isItsBox ? !holds(box.area, area) : overlap(box.area, area)) fault(isItsBox ? "leaves its box" : "covers a box");
    }
  });
  boxes.forEach((box, index) => {
    if (boxes.slice(0, index).some((other) => overlap(box.area, other.area))) faults.push("a box covers a box");
  });
  for (const arrow of picture.querySelectorAll(".arrow")) {
    const crossed = new Set();
    for (let length = arrow.getTotalLength(); length > 0; length -= 5) {
      const { x, y } = arrow.getPointAtLength(length).matrixTransform(toScreen);
      const point = { left: x, right: x, top: y, bottom: y };
      for (const { element, area } of [...texts, ...boxes]) if (holds(area, point, -2)) crossed.add(element);
    }
    for (const element of crossed) faults.push(`an arrow crosses "${element.textContent || "a box"}"`);
  }
  return faults;
}
