//go:build e2e

package e2e

import "testing"

func (b *tab) checkAccessibilityInBothSchemes() {
	b.t.Helper()
	b.checkAccessibility()
	b.setDark(true)
	b.checkAccessibility()
	b.setDark(false)
}

// cutOff is an expression for the text of each matching element that does not fit its box.
func cutOff(selector string) string {
	return all(selector) + `.filter((e) => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1).map((e) => e.textContent)`
}

func testOpeningView(t *testing.T, br *browser, c client) {
	b := br.openPage(t, c.base)
	b.expectVisible(picture, true)
	b.expectText("#hits .connection", "mutual friends: ")
	b.expectText("#arrows", "when "+evaluate[string](b, `viewer.value`)+" searches, compared with no viewer")

	for _, size := range [][2]int{{1280, 800}, {390, 844}} {
		b.resize(size[0], size[1])
		expect(b, cutOff(".lists h2, .hit, .hit h3, .hit .connection"), []string{})
		expect(b, `document.documentElement.scrollWidth <= innerWidth`, true)
		expect(b, `hits.getBoundingClientRect().top < 0.42 * innerHeight`, true)
		expect(b, `[...baseline.children].every((row, i) => !hits.children[i] || row.offsetTop === hits.children[i].offsetTop)`, true)
		b.checkAccessibility()
	}
}

func testAccessibility(t *testing.T, br *browser, c client) {
	b := br.open(t, "about:blank")
	for language, search := range map[string]string{"en": "q=&viewer=7", "ja": "q=smith&viewer=7&compare=1&weight=5&is.gender=f"} {
		b.loadPage(c.base + "/?lang=" + language + "&" + search)
		b.expectVisible(picture, true)
		b.click(".chain-toggle")
		b.expectVisible(".chain .steps", true)
		b.checkAccessibilityInBothSchemes()
	}
	for _, dark := range []bool{false, true} {
		b.setDark(dark)
		expect(b, weakPairs, []string{})
	}
}

// weakPairs lists the pairs of the page's colours that fall short of WCAG's contrast, whether or not
// they are on show. A canvas does the mixing, so any notation of a colour will do.
const weakPairs = `(() => {
	const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
	const style = getComputedStyle(document.documentElement);
	const luminance = (...layers) => {
		for (const [name, alpha = 1] of layers) {
			Object.assign(canvas, { fillStyle: style.getPropertyValue("--" + name), globalAlpha: alpha }).fillRect(0, 0, 1, 1);
		}
		const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => v <= 10 ? v / 3294.6 : ((v / 255 + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const pairs = [["text", 4.5, ["mark"]], ["field", 3, ["bg"]], ["field", 3, ["surface"]]];
	const hovered = [["surface"], ["accent", 0.04]];
	for (const ink of ["text", "muted", "accent", "hop1", "hop2", "hit"]) {
		pairs.push([ink, 4.5, ["bg"]], [ink, 4.5, ["tint"]], [ink, 4.5, ...hovered], [ink, 4.5, ["surface"], ["hit", 0.1]]);
	}
	for (const badge of ["hop1", "hop2", "muted"]) pairs.push([badge, 4.5, ...hovered, [badge, 0.11]]);
	return pairs.flatMap(([ink, least, ...ground]) => {
		const ratio = luminance([ink]) / luminance(...ground);
		return Math.max(ratio, 1 / ratio) < least ? ink + " on " + ground + ": " + Math.max(ratio, 1 / ratio) : [];
	});
})()`
