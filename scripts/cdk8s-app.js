// The example project as a cdk8s app: npx cdk8s synth --no-check-upgrade
import { App } from 'cdk8s';
import { TrueupChart } from 'trueup';

const app = new App();
await TrueupChart.load(app, 'prod', { cluster: 'prod' });
app.synth();
