{ total += NF }
END { print total }
