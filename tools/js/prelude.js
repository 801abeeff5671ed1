// @ts-check

// This script readies a fresh engine for a program. Its value is the function setUp, which vm.go calls.

/**
 * The Go side. It throws if the request fails.
 * @typedef {(request: string, ...values: string[]) => string} Host
 */

(() => {
  "use strict";

  /** @type {Record<string, unknown>} */
  const global = globalThis;

  // Writing values.

  /**
   * Writes a number without the noise of floating point, or throws if it cannot be trusted.
   * @param {number} n
   * @returns {string}
   */
  function writeNumber(n) {
    if (!Number.isFinite(n)) {
      throw new RangeError(`the result is ${n}`);
    }
    if (Math.abs(n) > Number.MAX_SAFE_INTEGER) {
      throw new RangeError(`${n} is past 2^53, so its last digits are lost; compute with BigInt`);
    }
    /** @param {number} x */
    const digits = (x) => x.toExponential().replace(/e.*|\D/g, "").length;
    if (Number.isInteger(n) || digits(n) < 16) {
      return String(n);
    }
    // A subtraction leaves noise in more than the last digit, as in 100.1 - 100.
    const short = Number(n.toPrecision(12));
    return String(digits(short) <= 6 ? short : Number(n.toPrecision(15)));
  }

  /**
   * @param {unknown} value
   * @returns {string}
   */
  function writeJSON(value) {
    if (typeof value === "number") return writeNumber(value);
    if (typeof value === "bigint") return String(value);
    if (value === undefined || typeof value === "function" || typeof value === "symbol") {
      throw new TypeError(`the result is ${value === undefined ? value : "a " + typeof value}`);
    }
    if (value === null || typeof value !== "object") return JSON.stringify(value);
    if (value instanceof Date) return JSON.stringify(value.toISOString().replace("T00:00:00.000Z", ""));
    if (value instanceof Error) return JSON.stringify(String(value));
    if (value instanceof Promise) throw new TypeError("the result holds a promise; await it");
    if (Symbol.iterator in value && !(value instanceof Map)) {
      return `[${Array.from(/** @type {Iterable<unknown>} */ (value), writeJSON).join(",")}]`;
    }
    const members = (value instanceof Map ? [...value] : Object.entries(value)).filter(([, v]) => v !== undefined);
    return `{${members.map(([key, v]) => `${JSON.stringify(String(key))}:${writeJSON(v)}`).join(",")}}`;
  }

  // A clock that is not there, and a time zone that is not the host's.

  function hideClock() {
    const HostDate = Date, parse = Date.parse;
    const proto = /** @type {Record<string, unknown>} */ (/** @type {unknown} */ (Date.prototype));
    for (const name of Object.getOwnPropertyNames(proto).filter((name) => /^.etUTC/.test(name))) {
      proto[name.replace("UTC", "")] = proto[name];
    }
    delete proto.getYear;
    delete proto.setYear;
    /** @param {string} template puts in order the weekday, day, month, year and time */
    const writeAs = (template) => /** @this {Date} */ function () {
      return this.toUTCString().replace(/(\w+), (\d+) (\w+) (\S+) (\S+) GMT/, template);
    };
    proto.toDateString = writeAs("$1 $3 $2 $4");
    proto.toTimeString = writeAs("$5 GMT+0000");
    proto.toString = writeAs("$1 $3 $2 $4 $5 GMT+0000");
    proto.getTimezoneOffset = () => 0;

    const now = HostDate.now = () => {
      throw new Error("there is no clock; give Date a date");
    };
    // A zone in the text overrules one that is put before it.
    HostDate.parse = (text) => {
      const inUTC = parse(/T[\d:.]+$/.test(text) ? text + "Z" : "UTC " + text);
      return Number.isNaN(inUTC) ? parse(text) : inUTC;
    };
    proto.constructor = global.Date = new Proxy(HostDate, {
      apply: now,
      construct(target, parts, subclass) {
        if (parts.length === 0) now();
        const [first] = parts;
        const time = parts.length > 1 ? HostDate.UTC(first, ...parts.slice(1)) : first;
        return Reflect.construct(target, [typeof time === "string" ? HostDate.parse(time) : time], subclass);
      },
    });
  }

  // A resumed run runs its program again, which must then take the same course.
  function seedRandom() {
    let state = 1;
    Math.random = () => {
      state = state + 0x9e3779b9 | 0;
      let mixed = Math.imul(state ^ state >>> 16, 0x85ebca6b);
      mixed = Math.imul(mixed ^ mixed >>> 13, 0xc2b2ae35);
      return ((mixed ^ mixed >>> 16) >>> 0) / 2 ** 32;
    };
  }

  /**
   * The engine's own locale methods ignore their arguments. Real ones are slow to load, so that waits for a use.
   * @param {Host} host
   */
  function addLocales(host) {
    String.prototype.localeCompare = /** @this {string} */ function (other = "", locale = "en", options = {}) {
      return Number(host("compare", String(this), String(other), String(locale), JSON.stringify(options)));
    };

    /** @type {[object, string][]} */
    const methods = [
      [Date.prototype, "toLocaleString"],
      [Date.prototype, "toLocaleDateString"],
      [Date.prototype, "toLocaleTimeString"],
      [Number.prototype, "toLocaleString"],
      [BigInt.prototype, "toLocaleString"],
    ];
    /**
     * @param {object} owner
     * @param {string} name of a function whose first argument is a locale
     */
    const refuseOtherLocales = (owner, name) => {
      /** @param {unknown[]} values */
      const checked = (values) => {
        if (/^(en(-US)?|default)?$/i.test(String(values[0] ?? ""))) return values;
        throw new RangeError(`the only locale is en-US; write out the format of ${values[0]} yourself`);
      };
      const guarded = new Proxy(Reflect.get(owner, name), {
        apply: (target, self, values) => Reflect.apply(target, self, checked(values)),
        construct: (target, values) => Reflect.construct(target, checked(values)),
      });
      Reflect.set(owner, name, guarded);
    };
    const load = () => {
      delete global.Intl;
      host("intl");
      methods.forEach(([owner, name]) => refuseOtherLocales(owner, name));
      ["DateTimeFormat", "NumberFormat"].forEach((name) => refuseOtherLocales(Intl, name));
      return Intl;
    };
    Object.defineProperty(global, "Intl", { get: load, configurable: true });
    for (const [owner, name] of methods) {
      Reflect.set(owner, name, /** @this {unknown} */ function (/** @type {unknown[]} */ ...values) {
        load();
        return Reflect.get(owner, name).apply(this, values);
      });
    }
  }

  // Tools.

  /**
   * Makes it an error to read a member that is not known. A model has to guess what a tool returns,
   * and with a wrong guess a filter would otherwise match nothing, in silence.
   * @param {object} object
   * @param {Set<string>} known
   * @param {string} what names the object
   * @returns {object}
   */
  function withKnownMembers(object, known, what) {
    const askedByTheLanguage = ["then", "toJSON"];
    return new Proxy(object, {
      get(target, key) {
        if (key === Symbol.toPrimitive && Object.keys(target).length === 1) {
          return () => Object.values(target)[0]; // in a sum or a text, {"price": 5} can only mean 5
        }
        if (typeof key === "symbol" || key in target || known.has(key) || askedByTheLanguage.includes(key)) {
          return Reflect.get(target, key);
        }
        throw new TypeError(`${what} has no member ${key}; it has ${Object.keys(target).join(", ") || "none"}`);
      },
    });
  }

  /**
   * Reads a tool's result: as a value if it is JSON, and otherwise as a string.
   * @param {string} text
   * @param {string} tool
   * @returns {unknown}
   */
  function readResult(text, tool) {
    /** @type {Set<string>} */
    const keys = new Set(); // what one record has, another may lack
    /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
    const revive = (key, value, context) => {
      keys.add(key);
      if (typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "")) {
        return BigInt(context?.source ?? "");
      }
      const isRecord = typeof value === "object" && value !== null && !Array.isArray(value);
      return isRecord ? withKnownMembers(value, keys, `a result of ${tool}`) : value;
    };
    try {
      return JSON.parse(text, revive);
    } catch (error) {
      if (error instanceof SyntaxError) return text;
      throw error;
    }
  }

  /**
   * The global cannot be replaced, so a program cannot put stand-ins in its place.
   * @param {Host} host
   * @param {string[]} names
   */
  function addTools(host, names) {
    const tools = Object.fromEntries(names.map((name) => [name, (/** @type {unknown[]} */ ...values) => {
      if (values.length > 1) {
        throw new TypeError(`${name} takes one object, with its arguments by name`);
      }
      return readResult(host("call", name, writeJSON(values[0] ?? {})), name);
    }]));
    Object.defineProperty(global, "tools", { value: withKnownMembers(Object.freeze(tools), new Set(), "tools") });
  }

  // Output.

  /**
   * @param {Host} host
   * @param {number} maxOutput
   */
  function addConsole(host, maxOutput) {
    const log = global.print = (/** @type {unknown[]} */ ...values) => {
      let flaw = ""; // it counts only if this line turns out to be the answer
      const texts = values.map((value) => {
        try {
          return typeof value === "string" ? value : writeJSON(value);
        } catch (error) {
          flaw = String(error);
          return String(value);
        }
      });
      host("print", texts.join(" ").slice(0, maxOutput + 1), flaw);
    };
    global.console = { log, info: log, warn() {}, error() {}, debug() {} };
  }

  /** @returns {unknown[]} the program's variable "answer", or nothing if it has none */
  function answerIfAny() {
    try {
      return [(0, eval)("answer")]; // a let or a const is no member of the global object
    } catch {
      return [];
    }
  }

  /**
   * @param {Host} host
   * @param {string} toolNames as JSON
   * @param {string} doc the document, if there is one
   * @param {number} maxOutput
   * @returns {(program: Promise<{value: unknown}>) => Promise<void>} what tells the host how the program has ended
   */
  return function setUp(host, toolNames, doc, maxOutput) {
    hideClock();
    seedRandom();
    addLocales(host);
    addConsole(host, maxOutput);
    const names = JSON.parse(toolNames);
    if (names) addTools(host, names);
    if (doc) global.lines = (global.doc = doc).replace(/\r?\n$/, "").split(/\r?\n/);

    return async (program) => {
      try {
        const last = await (await program).value;
        const values = answerIfAny();
        if (values.length === 0 && last !== undefined && host("endsInExpression")) values.push(last);
        host("end", values.length === 0 ? "" : writeJSON(await values[0]).slice(0, maxOutput + 1));
      } catch (error) {
        const stack = error instanceof Error ? error.stack : "";
        host("fail", String(error ?? "out of memory").slice(0, 1000), String(stack).slice(0, 1000));
      }
    };
  };
})();
