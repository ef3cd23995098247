#!/usr/bin/env node
import { tuneV8 } from '../service/threads/v8-tuning.js';
import { compileBundle, runBundle } from '../support/bundle.js';

tuneV8();
runBundle(compileBundle());
