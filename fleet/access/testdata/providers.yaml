providers:
  - name: secretreader
    execConfig:
      apiVersion: client.authentication.k8s.io/v1
      command: corbel-secret-reader
      args: [--context, hub, --namespace, fleet]
      provideClusterInfo: true
  - name: aks
    execConfig:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: kubelogin
      args: [get-token]
      env:
        - name: AAD_LOGIN_METHOD
          value: workloadidentity
    profileSourcedEnvVarsPolicy: AppendIfNotExists
    allowFromProfile: [AZURE_AUTHORITY_HOST]
