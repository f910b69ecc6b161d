const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

/** `/` goes to the search box, and the arrows go from one `data-row` to the next. No key settles a hold. */
export function listenForShortcuts(): void {
  addEventListener('keydown', (event) => {
    const from = event.target as HTMLElement;
    if (event.ctrlKey || event.metaKey || event.altKey || from.matches('input, select, textarea')) return;
    const step = STEPS[event.key];
    const rows = step ? [...document.querySelectorAll<HTMLElement>('[data-row]')] : [];
    const to =
      event.key === '/'
        ? document.querySelector<HTMLElement>('input[type=search]')
        : step && rows.includes(from) && rows[rows.indexOf(from) + step];
    if (!to) return;
    event.preventDefault();
    to.focus();
  });
}
