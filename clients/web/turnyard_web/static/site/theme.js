// A classic script, so that the chosen theme holds before the first paint.
{
  const root = document.documentElement;
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

  /** @param {string | null} chosen */
  const apply = (chosen) => {
    root.dataset.theme = chosen ?? (systemIsDark.matches ? "dark" : "light");
    dispatchEvent(new Event("themechange"));
  };

  /** A browser may refuse storage. The choice then lasts as long as the page. */
  const storage = () => {
    try {
      return localStorage;
    } catch {
      return null;
    }
  };

  const applyStored = () => apply(storage()?.getItem("theme") ?? null);
  applyStored();
  systemIsDark.addEventListener("change", applyStored);
  addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("#theme")) {
      const other = root.dataset.theme === "dark" ? "light" : "dark";
      storage()?.setItem("theme", other);
      apply(other);
    }
  });
}
