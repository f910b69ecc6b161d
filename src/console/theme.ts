import { BehaviorSubject, fromEvent, merge } from 'rxjs';

export type Theme = 'system' | 'light' | 'dark';

export const theme = new BehaviorSubject((localStorage.getItem('theme') ?? 'system') as Theme);

/** A canvas does not follow the style sheet, so charts redraw on this. */
export const coloursChanged = merge(theme, fromEvent(matchMedia('(prefers-color-scheme: dark)'), 'change'));

export function restoreTheme(): void {
  theme.subscribe((chosen) => {
    localStorage.setItem('theme', chosen);
    document.documentElement.dataset.theme = chosen;
  });
}
