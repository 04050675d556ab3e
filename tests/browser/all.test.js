// One process for all topics, which share their runs and the browser.

import "./topics/frame.js";
import "./topics/sections.js";
import "./topics/timeline.js";
import "./topics/large.js";
import "./topics/safety.js";
import "./topics/server.js";
