// tap puts its loader into every child process through this hook. That slows each one, and makes SIGXFSZ kill it.
import processOnSpawn from 'process-on-spawn';

processOnSpawn.removeAllListeners();
