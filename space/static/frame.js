// A Space is shown in a frame that does not scroll, on another site's page.

if (parent !== window) {
  // Gradio stops asking for a taller frame after four growths in a row, which one unfolding can take.
  const fit = () => {
    const bottoms = [...document.querySelectorAll(".vbe, .vbe .menu[open] > .card")].map((one) => one.getBoundingClientRect().bottom);
    const height = Math.ceil(Math.max(...bottoms) + scrollY);
    if (height > innerHeight) window.parentIFrame?.size(height + 32);
  };
  setInterval(fit, 250);

  // A browser may keep cookies from a frame, so signing in takes a tab of its own.
  element.addEventListener("click", ({ target }) => target.closest(".own-tab")?.setAttribute("target", "_blank"));
}
