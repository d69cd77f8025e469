database: {existingSecret: database, existingSecretKey: uri}
tokens: {existingSecret: tokens}
replicas: 2
standby: true
image: {repository: example.com/horolog, tag: "1.10", pullSecrets: [{name: pull}]}
service: {port: 80}
workers:
  own: {image: example.com/app:1, replicas: 0, tokenSecret: app, serviceAccountName: app, file: {handlers: []}}
