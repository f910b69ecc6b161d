import wabtInit from 'wabt';

const wabt = await wabtInit();

export const fromWat = (text) =>
  Buffer.from(wabt.parseWat('filter.wat', text, { threads: true, multi_memory: true }).toBinary({}).buffer);

/** A filter whose `evaluate` is `body`. It gets the context at 4096, and the memory below that is its own. */
export const filter = (body, { before = '', memory = '(memory (export "memory") 2)' } = {}) =>
  fromWat(`(module
    ${before}
    ${memory}
    (func (export "allocate") (param i32) (result i32) (i32.const 4096))
    (func (export "evaluate") (param $at i32) (param $length i32) (result i32) ${body}))`);

export const returning = (code) => filter(`(i32.const ${code})`);

export const ENDLESS = '(loop $again (br $again)) (i32.const 0)';

export const reason = (text) => `
  (data (i32.const 512) "${text}")
  (func (export "reason_ptr") (result i32) (i32.const 512))
  (func (export "reason_len") (result i32) (i32.const ${text.length}))`;

/** Does `then` if the context holds these eight characters, and allows otherwise. */
export const onSeeing = (word, then, before = '') =>
  filter(
    `(loop $next
       (if (i64.eq (i64.load (local.get $at)) (i64.load (i32.const 0))) (then ${then} (return)))
       (local.set $at (i32.add (local.get $at) (i32.const 1)))
       (br_if $next (local.tee $length (i32.sub (local.get $length) (i32.const 1)))))
     (i32.const 0)`,
    { before: `${before} (data (i32.const 0) "${word}")` },
  );
