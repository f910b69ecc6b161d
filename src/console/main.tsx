import { render } from 'preact';
import { App } from './app.js';
import { listenForShortcuts } from './shortcuts.js';
import { resumeAfterSignIn } from './single-sign-on.js';
import { restoreTheme } from './theme.js';

restoreTheme();
resumeAfterSignIn();
listenForShortcuts();
render(<App />, document.body);
