#!/usr/bin/env node
import { compileBundle, runBundle } from '../package/bundle.js';
import { tuneV8 } from '../runtime/v8-tuning.js';

tuneV8();
runBundle(compileBundle());
