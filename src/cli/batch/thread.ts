import { runOptimizer } from '../../optimizer/optimize.js';
import { warmUp } from '../../service/warm-up.js';
import { type FileOutcome, type FileTask, optimizeFile } from './file.js';

warmUp();

export default (task: FileTask): Promise<FileOutcome> => optimizeFile(task, runOptimizer);
