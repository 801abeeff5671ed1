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
   * Writes a number with all its digits, or throws if it cannot be trusted.
   * @param {number} n
   * @returns {string}
   */
  function exactly(n) {
    if (!Number.isFinite(n)) {
      throw new RangeError(`the result is ${n}`);
    }
    if (Math.abs(n) > Number.MAX_SAFE_INTEGER) {
      throw new RangeError(`${n} is past 2^53, so its last digits are lost; compute with BigInt`);
    }
    return String(n);
  }

  /**
   * Writes a number without the noise of floating point.
   * @param {number} n
   * @returns {string}
   */
  function withoutNoise(n) {
    /** @param {number} x */
    const digits = (x) => x.toExponential().replace(/e.*|\D/g, "").length;
    if (Number.isInteger(n) || digits(n) < 16) {
      return exactly(n);
    }
    // A subtraction leaves noise in more than the last digit, as in 100.1 - 100.
    const short = Number(n.toPrecision(10));
    const isNoise = digits(short) <= 6 && Math.abs(short - n) < 1e-9;
    return exactly(isNoise ? short : Number(n.toPrecision(15)));
  }

  /**
   * @param {unknown} value
   * @param {(n: number) => string} writeNumber
   * @returns {string}
   */
  function writeJSON(value, writeNumber = withoutNoise) {
    if (typeof value === "number") return writeNumber(value);
    if (typeof value === "bigint") return String(value);
    if (value === undefined || typeof value === "function" || typeof value === "symbol") {
      throw new TypeError(`the result is ${value === undefined ? value : "a " + typeof value}`);
    }
    if (value === null || typeof value !== "object") return JSON.stringify(value);
    if (value instanceof Date) return JSON.stringify(value.toISOString().replace("T00:00:00.000Z", ""));
    if (value instanceof Error) return JSON.stringify(String(value));
    if (value instanceof Promise) throw new TypeError("the result holds a promise; await it");

    /** @param {unknown} part */
    const write = (part) => writeJSON(part, writeNumber);
    if (Symbol.iterator in value && !(value instanceof Map)) {
      return `[${Array.from(/** @type {Iterable<unknown>} */ (value), write).join(",")}]`;
    }
    const members = (value instanceof Map ? [...value] : Object.entries(value)).filter(([, v]) => v !== undefined);
    return `{${members.map(([key, v]) => `${JSON.stringify(String(key))}:${write(v)}`).join(",")}}`;
  }

  /**
   * Ends the program in an error, even if it catches that, or drops the promise that has it.
   * @param {Host} host
   * @param {unknown} error
   */
  function fail(host, error) {
    const stack = error instanceof Error ? error.stack : "";
    host("fail", String(error ?? "out of memory").slice(0, 1000), String(stack).slice(0, 1000));
    return error;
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
   * @param {Host} host
   * @param {object} object
   * @param {Set<string>} known
   * @param {string} what names the object
   * @returns {object}
   */
  function withKnownMembers(host, object, known, what) {
    const askedByTheLanguage = ["then", "toJSON"];
    return new Proxy(object, {
      get(target, key) {
        if (key === Symbol.toPrimitive && Object.keys(target).length === 1) {
          return () => Object.values(target)[0]; // in a sum or a text, {"price": 5} can only mean 5
        }
        if (typeof key === "symbol" || key in target || known.has(key) || askedByTheLanguage.includes(key)) {
          return Reflect.get(target, key);
        }
        const members = Object.keys(target).join(", ") || "none";
        throw fail(host, new TypeError(`${what} has no member ${key}; it has ${members}`));
      },
    });
  }

  /** @typedef {{properties?: Record<string, Schema>, items?: Schema}} Schema */

  /**
   * Reads a tool's result: as a value if it is JSON, and otherwise as a string.
   * @param {Host} host
   * @param {string} text
   * @param {string} tool
   * @param {Schema | null} schema
   * @returns {unknown}
   */
  function readResult(host, text, tool, schema) {
    /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
    const keepDigits = (_, value, { source = "" } = {}) =>
      typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
    let result;
    try {
      result = JSON.parse(text, keepDigits);
    } catch (error) {
      if (error instanceof SyntaxError) return text;
      throw error;
    }
    if (!schema && typeof result === "number" && String(result) !== text.trim()) return text; // such as version 1.10

    /** @type {Map<string, Set<string>>} what one record has, another at the same path may lack */
    const membersAt = new Map();
    /** @type {(value: unknown, path: string, schema?: Schema | null) => unknown} */
    const guard = (value, path, schema) => {
      if (Array.isArray(value)) return value.map((item) => guard(item, path + "[]", schema?.items));
      if (typeof value !== "object" || value === null) return value;
      const known = membersAt.get(path) ?? new Set(Object.keys(schema?.properties ?? {}));
      membersAt.set(path, known);
      const members = Object.entries(value).map(([key, member]) => {
        known.add(key);
        return [key, guard(member, `${path}.${key}`, schema?.properties?.[key])];
      });
      return withKnownMembers(host, Object.fromEntries(members), known, `a result of ${tool}`);
    };
    return guard(result, "", schema);
  }

  /**
   * The global cannot be replaced, so a program cannot put stand-ins in its place.
   * @param {Host} host
   * @param {{Name: string, Result: Schema | null}[]} described
   */
  function addTools(host, described) {
    const tools = Object.fromEntries(described.map(({ Name, Result }) => [Name, (/** @type {unknown[]} */ ...values) => {
      try {
        if (values.length > 1) throw new TypeError(`${Name} takes one object, with its arguments by name`);
        return readResult(host, host("call", Name, writeJSON(values[0] ?? {}, exactly)), Name, Result);
      } catch (error) {
        throw fail(host, error);
      }
    }]));
    Object.defineProperty(global, "tools", { value: withKnownMembers(host, Object.freeze(tools), new Set(), "tools") });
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
    const error = (/** @type {unknown[]} */ ...values) => {
      values.filter((value) => value instanceof Error).forEach((caught) => fail(host, caught));
    };
    global.console = { log, info: log, error, warn() {}, debug() {} };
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
   * @param {string} tools as JSON
   * @param {string} doc the document, if there is one
   * @param {number} maxOutput
   * @returns {(program: Promise<{value: unknown}>) => Promise<void>} what tells the host how the program has ended
   */
  return function setUp(host, tools, doc, maxOutput) {
    hideClock();
    seedRandom();
    addLocales(host);
    addConsole(host, maxOutput);
    const described = JSON.parse(tools);
    if (described) addTools(host, described);
    if (doc) global.lines = (global.doc = doc).replace(/\r?\n$/, "").split(/\r?\n/);

    return async (program) => {
      try {
        const last = await (await program).value;
        const values = answerIfAny();
        if (values.length === 0 && last !== undefined && host("endsInExpression")) values.push(last);
        host("end", values.length === 0 ? "" : writeJSON(await values[0]).slice(0, maxOutput + 1));
      } catch (error) {
        fail(host, error);
      }
    };
  };
})();
