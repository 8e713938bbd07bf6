// Unsaved work outlasts a reload, a sign-in and a visit to another screen, in this tab.

// A job's form and the workbench share a file's edits, with the version that they began from.
export const textKey = ({ job = "", rules = "", file }) => `fyke text ${JSON.stringify([job, rules, file])}`;
export const PAGE_PREFIX = "fyke page ";

export const recall = (key) => JSON.parse(sessionStorage.getItem(key));
export const forget = (key) => sessionStorage.removeItem(key);

function store(key, value) {
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function remember(key, value) {
  if (store(key, value)) return;
  // There is no room. Pages can be fetched again, and what was typed cannot.
  Object.keys(sessionStorage).filter((each) => each.startsWith(PAGE_PREFIX)).forEach(forget);
  if (!store(key, value)) forget(key);
}
