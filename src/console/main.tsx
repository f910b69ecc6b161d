import { render } from 'preact';
import { App } from './app.js';
import { listenForShortcuts } from './shortcuts.js';
import { restoreTheme } from './theme.js';

restoreTheme();
listenForShortcuts();
render(<App />, document.body);
