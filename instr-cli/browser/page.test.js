// The pages that `instr view` writes, in one Chromium. `scripts/test --test view` runs this.

import "./suites/timeline.js";
import "./suites/overview.js";
import "./suites/address.js";
import "./suites/waits.js";
import "./suites/profile.js";
import "./suites/keyboard.js";
import "./suites/large.js";
import "./suites/served.js";
import "./suites/safety.js";
