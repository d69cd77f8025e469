version: v2
lint:
  use: [STANDARD]
  # As in Google's API design guide, a standard method returns the resource itself.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_RESPONSE_STANDARD_NAME]
breaking:
  use: [FILE]
