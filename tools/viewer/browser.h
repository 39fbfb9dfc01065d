#ifndef TK_VIEWER_BROWSER_H
#define TK_VIEWER_BROWSER_H

/* Shows an address in the user's browser, if there is a desktop or $BROWSER names one. It says so
 * when it cannot. The browser outlives the command. */
void tk_open_browser(const char *address);

#endif
